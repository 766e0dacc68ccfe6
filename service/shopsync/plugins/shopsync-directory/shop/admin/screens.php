<?php
/** Fits wp-admin's list and editor to profiles. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** The block editor has no place for the expired status, and would write back the fields as they were when it opened. */
function use_block_editor( $use, $post_type ) {
	return $use && PROFILE_TYPE !== $post_type;
}

function add_expired_state( array $states, $post ): array {
	return $post && EXPIRED === $post->post_status ? $states + array( EXPIRED => get_post_status_object( EXPIRED )->label ) : $states;
}

function add_membership_columns( array $columns ): array {
	return $columns + array( 'member' => __( 'Member', 'shopsync-directory' ), 'membership' => __( 'Membership', 'shopsync-directory' ) );
}

function show_membership_column( $column, $id ): void {
	if ( 'member' === $column ) {
		echo esc_html( member_email( $id ) );
	} elseif ( 'membership' === $column ) {
		echo esc_html( membership_summary( $id ) );
	}
}

function member_email( int $profile_id ): string {
	$member = get_userdata( member_of( $profile_id ) );
	return $member ? $member->user_email : '';
}

function membership_summary( int $profile_id ): string {
	$end = membership_end( $profile_id );
	if ( is_expired( $profile_id ) ) {
		return __( 'Expired', 'shopsync-directory' );
	}
	if ( null === $end ) {
		return __( 'None is recorded, so it does not expire', 'shopsync-directory' );
	}
	/* translators: %s: a date */
	return FOREVER === $end ? __( 'Active', 'shopsync-directory' ) : sprintf( __( 'Active until %s', 'shopsync-directory' ), wp_date( get_option( 'date_format' ), $end ) );
}

/** WordPress's own box would offer to publish an expired profile, and then say that it had. */
function replace_publish_box( \WP_Post $post ): void {
	if ( EXPIRED === $post->post_status ) {
		add_meta_box( 'submitdiv', esc_html( get_post_status_object( EXPIRED )->label ), __NAMESPACE__ . '\show_expired_box', PROFILE_TYPE, 'side', 'high' );
	}
}

function show_expired_box( \WP_Post $post ): void {
	printf(
		'<div class="submitbox" id="submitpost"><div id="major-publishing-actions"><div id="delete-action"><a class="submitdelete" href="%s">%s</a></div><div id="publishing-action">%s</div><div class="clear"></div></div></div>',
		esc_url( get_delete_post_link( $post ) ),
		EMPTY_TRASH_DAYS ? esc_html__( 'Move to Trash', 'shopsync-directory' ) : esc_html__( 'Delete permanently', 'shopsync-directory' ),
		get_submit_button( __( 'Update', 'shopsync-directory' ), 'primary large', 'save', false, array( 'id' => 'publish' ) )
	);
}

function warning_key(): string {
	return 'shopsync_directory_warnings_' . get_current_user_id();
}

/** Shows it on the page that follows the save. */
function warn_staff( string $text ): void {
	set_transient( warning_key(), array_merge( get_transient( warning_key() ) ?: array(), array( $text ) ), HOUR_IN_SECONDS );
}

function show_warnings(): void {
	$screen = get_current_screen();
	if ( ! $screen || PROFILE_TYPE !== $screen->id ) {
		return;
	}
	$warnings = get_transient( warning_key() ) ?: array();
	delete_transient( warning_key() );
	if ( EXPIRED === get_post_status() ) {
		$warnings[] = __( 'The membership has expired, so this profile is hidden. To bring it back, grant time in the Membership box.', 'shopsync-directory' );
	}
	foreach ( $warnings as $text ) {
		printf( '<div class="notice notice-warning"><p>%s</p></div>', esc_html( $text ) );
	}
}

add_filter( 'use_block_editor_for_post_type', __NAMESPACE__ . '\use_block_editor', 10, 2 );
add_filter( 'display_post_states', __NAMESPACE__ . '\add_expired_state', 10, 2 );
add_filter( 'manage_' . PROFILE_TYPE . '_posts_columns', __NAMESPACE__ . '\add_membership_columns' );
add_action( 'manage_' . PROFILE_TYPE . '_posts_custom_column', __NAMESPACE__ . '\show_membership_column', 10, 2 );
add_action( 'admin_notices', __NAMESPACE__ . '\show_warnings' );
add_action( 'add_meta_boxes_' . PROFILE_TYPE, __NAMESPACE__ . '\replace_publish_box' );
// It would send every field a second time, with its old value.
add_action( 'add_meta_boxes_' . PROFILE_TYPE, fn() => remove_meta_box( 'postcustom', PROFILE_TYPE, 'normal' ) );
