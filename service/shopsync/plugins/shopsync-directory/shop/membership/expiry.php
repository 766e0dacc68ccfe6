<?php
/** Expires profiles on time. Any request does it, and shopsync makes one when it is time, so it needs neither cron nor visitors. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class Expiry {
	private const PROFILES_A_REQUEST = 25;
	/** The IDs, as keys, of the profiles whose membership this request has ended. */
	private static $ended = array();

	public static function listen(): void {
		add_action( 'wp_loaded', array( self::class, 'expire_due' ) );
		add_action( 'wp_loaded', array( self::class, 'answer_shopsync' ), 11 );
		add_action( 'action_scheduler_after_execute', array( self::class, 'expire_ended' ) );
		add_action( 'shutdown', array( self::class, 'expire_ended' ), 5 );
	}

	/** Subscriptions suspends a subscription for the seconds in which it charges a renewal, which must not hide the profile. */
	public static function after_this_request( int $profile_id ): void {
		self::$ended[ $profile_id ] = true;
	}

	public static function expire_ended(): void {
		$ids         = array_keys( self::$ended );
		self::$ended = array();
		foreach ( $ids as $id ) {
			follow_membership( $id );
		}
	}

	public static function expect( int $end ): void {
		if ( $end > time() && $end < time() + HOUR_IN_SECONDS ) {
			update_option( NEXT_LOOK_OPTION, time(), true );
		}
	}

	/** Says how soon to call again. It is no REST route, since security plugins close those to strangers. */
	public static function answer_shopsync(): void {
		if ( isset( $_GET['shopsync-directory-expiry'] ) ) {
			nocache_headers();
			$seconds = (int) get_option( NEXT_LOOK_OPTION ) - microtime( true );
			wp_send_json( array( 'seconds' => max( 0, min( MINUTE_IN_SECONDS, $seconds ) ) ) );
		}
	}

	/** It looks at least every hour, which also finishes what a request left undone when it was killed. */
	public static function expire_due(): void {
		global $wpdb;
		if ( time() < (int) get_option( NEXT_LOOK_OPTION ) ) {
			return;
		}
		// Other requests keep out meanwhile.
		update_option( NEXT_LOOK_OPTION, time() + MINUTE_IN_SECONDS, true );
		$now      = time();
		$profiles = $wpdb->prepare( "$wpdb->posts JOIN $wpdb->postmeta ON post_id = ID WHERE post_type = %s AND post_status <> 'trash' AND meta_key = %s", PROFILE_TYPE, END_META );
		$due      = $wpdb->get_col( $wpdb->prepare( "SELECT ID FROM $profiles AND ( meta_value + 0 <= %d ) <> ( post_status = %s ) LIMIT %d", $now, EXPIRED, self::PROFILES_A_REQUEST ) );
		foreach ( $due as $id ) {
			follow_membership( (int) $id );
		}
		$has_more = self::PROFILES_A_REQUEST === count( $due ) || catch_up();
		$next_end = $wpdb->get_var( $wpdb->prepare( "SELECT MIN( meta_value + 0 ) FROM $profiles AND meta_value + 0 > %d", $now ) );
		update_option( NEXT_LOOK_OPTION, $has_more ? $now : min( (int) ( $next_end ?? FOREVER ), $now + HOUR_IN_SECONDS ), true );
	}
}

Expiry::listen();
