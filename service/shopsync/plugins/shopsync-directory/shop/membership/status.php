<?php
/** Makes a profile's status follow its membership. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** When the membership ends, as a Unix time. A profile that never had a membership lacks it, and never expires. */
const END_META = '_directory_end';
/** The grant that staff gave by hand. */
const STAFF_GRANT_META = '_directory_staff_grant';
/** The status that an expired profile had, and returns to. */
const FORMER_STATUS_META = '_directory_former_status';

function membership_end( int $profile_id ): ?int {
	$end = get_post_meta( $profile_id, END_META, true );
	return '' === $end ? null : (int) $end;
}

/** By the clock too, so that it is true before the status has followed. */
function is_expired( int $profile_id ): bool {
	$end = membership_end( $profile_id );
	return null === $end ? EXPIRED === get_post_status( $profile_id ) : $end <= time();
}

function former_status( int $profile_id ): string {
	return get_post_meta( $profile_id, FORMER_STATUS_META, true ) ?: 'draft';
}

/** Works the end out from the grants. $cause is for the log. */
function update_membership( int $profile_id, string $cause ): void {
	with_profile_lock(
		$profile_id,
		function () use ( $profile_id, $cause ) {
			$grants = grants_of( member_of( $profile_id ) ) + array_filter( array( get_post_meta( $profile_id, STAFF_GRANT_META, true ) ) );
			$end    = end_of( $grants );
			if ( membership_end( $profile_id ) !== $end ) {
				update_post_meta( $profile_id, END_META, $end );
				log_change( 'membership.changed', $profile_id, array( 'end' => $end ? gmdate( 'c', $end ) : null, 'cause' => $cause ) );
				Expiry::expect( $end );
			}
			if ( $end > time() ) {
				follow_membership( $profile_id );
			} else {
				Expiry::after_this_request( $profile_id );
			}
		}
	);
}

function follow_membership( int $profile_id ): void {
	with_profile_lock(
		$profile_id,
		function () use ( $profile_id ) {
			$status = get_post_status( $profile_id );
			if ( ! $status || 'trash' === $status || is_expired( $profile_id ) === ( EXPIRED === $status ) ) {
				return;
			}
			write_profile_post( array( 'ID' => $profile_id, 'post_status' => EXPIRED === $status ? former_status( $profile_id ) : EXPIRED ) );
		}
	);
}

/** WordPress's editors and Quick Edit know nothing of the status, and would publish an expired profile when they save it. */
function keep_expired( array $data, array $given ): array {
	$id = (int) ( $given['ID'] ?? 0 );
	if ( PROFILE_TYPE !== $data['post_type'] || ! $id || 'trash' === $data['post_status'] ) {
		return $data;
	}
	// Where the site's own code set the status, with no membership, code may lift it too.
	$is_held = is_expired( $id ) && ( null !== membership_end( $id ) || is_user_logged_in() );
	if ( $is_held ) {
		$data['post_status'] = EXPIRED;
	}
	// Before the post is written, so that no crash can lose it.
	$status = get_post_status( $id );
	if ( EXPIRED === $data['post_status'] && EXPIRED !== $status ) {
		update_post_meta( $id, FORMER_STATUS_META, in_array( $status, array( 'trash', 'auto-draft' ), true ) ? 'draft' : $status );
	}
	return $data;
}

add_filter( 'wp_insert_post_data', __NAMESPACE__ . '\keep_expired', PHP_INT_MAX, 2 );
