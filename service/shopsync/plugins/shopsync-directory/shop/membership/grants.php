<?php
/** Grants: the time in the directory that each order, subscription or plan gives a user. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const FOREVER = 253402300799; // The end of the year 9999.

/**
 * A grant is an array with `start`, a Unix time, and one of:
 *   `lengths`  such as array( '1 year' ), which are added to whatever time is left at the start
 *   `until`    a Unix time
 * Gives the time at which the grants run out, or 0 for none.
 */
function end_of( array $grants ): int {
	usort( $grants, fn( $first, $second ) => $first['start'] <=> $second['start'] );
	$end = 0;
	foreach ( $grants as $grant ) {
		$end = max( $end, $grant['until'] ?? 0 );
		foreach ( $grant['lengths'] ?? array() as $length ) {
			$from = new \DateTimeImmutable( '@' . max( $end, $grant['start'] ) );
			$end  = 'lifetime' === $length ? FOREVER : min( FOREVER, $from->modify( "+$length" )->getTimestamp() );
		}
	}
	return $end;
}

function is_length( $length ): bool {
	return is_string( $length ) && preg_match( '/^([1-9]\d{0,3} (day|week|month|year)|lifetime)$/D', $length );
}

/** Each grant is a row of user meta, named for its source, such as `order_12`. The sites of a network share that table. */
function grant_key( string $source ): string {
	global $wpdb;
	return $wpdb->get_blog_prefix() . "directory_grant_$source";
}

function sql_is_grant(): string {
	global $wpdb;
	return sql_like( 'meta_key', $wpdb->esc_like( grant_key( '' ) ) . '%' );
}

/** By meta key, as the database now has them. */
function grants_of( int $user_id ): array {
	global $wpdb;
	$query = "SELECT meta_key, meta_value FROM $wpdb->usermeta WHERE user_id = %d AND " . sql_is_grant() . ' ORDER BY umeta_id';
	$rows  = $wpdb->get_results( $wpdb->prepare( $query, $user_id ) );
	return array_map( 'maybe_unserialize', array_column( $rows, 'meta_value', 'meta_key' ) );
}

/** The IDs of the sources of one kind, such as `order`, from which the user has grants. */
function source_ids( int $user_id, string $kind ): array {
	$prefix = grant_key( "{$kind}_" );
	$keys   = array_filter( array_keys( grants_of( $user_id ) ), fn( $key ) => 0 === strpos( $key, $prefix ) );
	return array_map( fn( $key ) => (int) substr( $key, strlen( $prefix ) ), array_values( $keys ) );
}

/** The ID of the user who has that source's grant, or 0. */
function holder_of( string $source ): int {
	global $wpdb;
	return (int) $wpdb->get_var( $wpdb->prepare( "SELECT user_id FROM $wpdb->usermeta WHERE meta_key = %s", grant_key( $source ) ) );
}

/** Records what a source now gives, or with null that it gives nothing. To say the same again changes nothing. */
function set_grant( string $source, int $user_id, ?array $grant ): void {
	$holder = holder_of( $source );
	if ( $holder && ( $holder !== $user_id || ! $grant ) ) {
		with_member_lock( $holder, fn() => take_grant( $source, $holder ) );
	}
	$member = $grant ? get_userdata( $user_id ) : false;
	if ( $member ) {
		with_member_lock( $user_id, fn() => give_grant( $source, $member, $grant ) );
	}
}

function give_grant( string $source, \WP_User $member, array $grant ): void {
	$key        = grant_key( $source );
	$grants     = grants_of( $member->ID );
	$profile_id = profile_of( $member->ID );
	// Only for a new grant, so that a profile which staff deleted stays deleted until the member pays again.
	if ( ! $profile_id && ! isset( $grants[ $key ] ) && end_of( array_merge( $grants, array( $grant ) ) ) > time() ) {
		$profile_id = create_profile( $member );
	}
	if ( ( $grants[ $key ] ?? null ) !== $grant ) {
		update_user_meta( $member->ID, $key, $grant );
	}
	if ( $profile_id ) {
		update_membership( $profile_id, $source );
	}
}

function take_grant( string $source, int $user_id ): void {
	delete_user_meta( $user_id, grant_key( $source ) );
	$profile_id = profile_of( $user_id );
	if ( $profile_id ) {
		update_membership( $profile_id, $source );
	}
}
