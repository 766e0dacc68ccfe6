<?php
/** The log of changes to profiles. Both sites and shopsync name a profile by its ID on the shop. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Writes a line of JSON. Give it names, IDs and statuses, never what a member wrote. */
function log_change( string $event, int $shop_id, array $details = array() ): void {
	$entry = array( 'event' => $event, 'role' => role(), 'ids' => array( $shop_id ) ) + $details;
	if ( function_exists( 'wc_get_logger' ) ) {
		wc_get_logger()->info( wp_json_encode( $entry ), array( 'source' => 'shopsync-directory' ) );
	} else {
		error_log( 'shopsync-directory: ' . wp_json_encode( $entry ) );
	}
	do_action( 'shopsync_directory_logged', $entry );
}
