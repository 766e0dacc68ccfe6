<?php
/** Catches up with the refunds, cancellations and renewals that came while the plugin was inactive, or in another role. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const MEMBERS_A_REQUEST = 10;

/** Works the next few members' grants out again from their sources. Says whether more members may be waiting. */
function catch_up(): bool {
	global $wpdb;
	$last_done = get_option( CATCH_UP_OPTION );
	if ( false === $last_done ) {
		return false;
	}
	$query    = "SELECT DISTINCT user_id FROM $wpdb->usermeta WHERE " . sql_is_grant() . ' AND user_id > %d ORDER BY user_id LIMIT %d';
	$user_ids = $wpdb->get_col( $wpdb->prepare( $query, $last_done, MEMBERS_A_REQUEST ) );
	foreach ( $user_ids as $user_id ) {
		// Noted first, so that an order on which PHP crashes can't hold up the others.
		update_option( CATCH_UP_OPTION, $user_id, false );
		do_action( 'shopsync_directory_recheck', (int) $user_id );
	}
	if ( count( $user_ids ) < MEMBERS_A_REQUEST ) {
		delete_option( CATCH_UP_OPTION );
		return false;
	}
	return true;
}
