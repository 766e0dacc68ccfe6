<?php
/** Which profile is whose. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** The member's user ID. Not post_author, which WordPress hands to another user on deletion, and lists in the REST API. */
const MEMBER_META = '_directory_member';

function member_of( int $profile_id ): int {
	return (int) get_post_meta( $profile_id, MEMBER_META, true );
}

/** The ID of the user's profile, even one in the trash, or 0. It asks the database, since another request may just have made it. */
function profile_of( int $user_id ): int {
	global $wpdb;
	if ( ! $user_id ) {
		return 0;
	}
	$query = "SELECT ID FROM $wpdb->posts JOIN $wpdb->postmeta ON post_id = ID
		WHERE post_type = %s AND meta_key = %s AND meta_value = %s ORDER BY post_status = 'trash', ID LIMIT 1";
	return (int) $wpdb->get_var( $wpdb->prepare( $query, PROFILE_TYPE, MEMBER_META, $user_id ) ) ?: adopt_profile( $user_id );
}

/** A profile from before the plugin belongs to its author, unless the author is someone who writes for others. */
function adopt_profile( int $user_id ): int {
	global $wpdb;
	$query    = "SELECT ID FROM $wpdb->posts WHERE post_type = %s AND post_author = %d AND post_status <> 'auto-draft' LIMIT 2";
	$authored = array_map( 'intval', $wpdb->get_col( $wpdb->prepare( $query, PROFILE_TYPE, $user_id ) ) );
	if ( 1 !== count( $authored ) || metadata_exists( 'post', $authored[0], MEMBER_META ) ) {
		return 0;
	}
	if ( user_can( $user_id, STAFF_CAPABILITY ) || user_can( $user_id, 'edit_others_posts' ) ) {
		return 0;
	}
	update_post_meta( $authored[0], MEMBER_META, $user_id );
	return $authored[0];
}

/** Call it under the member's lock. */
function create_profile( \WP_User $member ): int {
	$name = trim( "$member->first_name $member->last_name" ) ?: trim( "$member->billing_first_name $member->billing_last_name" );
	return write_profile_post(
		array(
			'post_type'   => PROFILE_TYPE,
			'post_status' => 'draft',
			'post_author' => 0,
			'post_title'  => text_to_html( html_to_text( $name ) ),
			'meta_input'  => array( MEMBER_META => $member->ID ),
		)
	);
}

/** Inserts or updates. WordPress would filter the HTML of the whole post, edited or not, by the rights of whoever is visiting. */
function write_profile_post( array $post ): int {
	$was_filtered = false !== has_filter( 'content_save_pre', 'wp_filter_post_kses' );
	kses_remove_filters();
	add_filter( 'wp_insert_post_empty_content', '__return_false', 99 );
	$id = isset( $post['ID'] ) ? wp_update_post( wp_slash( $post ), true ) : wp_insert_post( wp_slash( $post ), true );
	remove_filter( 'wp_insert_post_empty_content', '__return_false', 99 );
	if ( $was_filtered ) {
		kses_init_filters();
	}
	if ( is_wp_error( $id ) ) {
		throw new \RuntimeException( 'shopsync-directory: a profile was not saved: ' . $id->get_error_message() );
	}
	return $id;
}

/** Runs $work alone among the requests about this profile's member, on the profile as it now is. */
function with_profile_lock( int $profile_id, callable $work ) {
	return with_member_lock(
		member_of( $profile_id ),
		function () use ( $profile_id, $work ) {
			// Not clean_post_cache(), which tells every listener that the post has changed.
			wp_cache_delete( $profile_id, 'posts' );
			wp_cache_delete( $profile_id, 'post_meta' );
			return $work();
		}
	);
}

function with_member_lock( int $user_id, callable $work ) {
	return with_lock( "member $user_id", $work );
}

function trash_profile_of( $user_id ): void {
	$profile_id = profile_of( (int) $user_id );
	if ( $profile_id ) {
		update_post_meta( $profile_id, MEMBER_META, 0 );
		wp_trash_post( $profile_id );
	}
}

add_action( 'delete_user', __NAMESPACE__ . '\trash_profile_of' );
add_action( 'remove_user_from_blog', __NAMESPACE__ . '\trash_profile_of' );
