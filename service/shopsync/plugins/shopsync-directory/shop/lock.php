<?php
/** A lock in the database, which the server lets go when its holder dies. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const LOCK_SECONDS = 30;

/** Runs $work while no other request runs work of that name. A request may take the same lock again. */
function with_lock( string $name, callable $work ) {
	global $wpdb;
	// A name holds for the whole server, and may have 64 characters.
	$lock = md5( "{$wpdb->dbname}{$wpdb->posts} directory $name" );
	if ( '0' === $wpdb->get_var( $wpdb->prepare( 'SELECT GET_LOCK( %s, %d )', $lock, LOCK_SECONDS ) ) ) {
		throw new \RuntimeException( "shopsync-directory: another request is still working on $name" );
	}
	try {
		return $work();
	} finally {
		$wpdb->query( $wpdb->prepare( 'SELECT RELEASE_LOCK( %s )', $lock ) );
	}
}
