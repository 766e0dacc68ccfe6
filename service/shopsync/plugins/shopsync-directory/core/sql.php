<?php
/** SQL that must mean the same on every database server. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** SQL for a column's matching a pattern that esc_like() has escaped. With NO_BACKSLASH_ESCAPES, MySQL must be told the escape character. */
function sql_like( string $column, string $pattern ): string {
	global $wpdb;
	return $wpdb->prepare( "$column LIKE %s ESCAPE %s", $pattern, '\\' );
}
