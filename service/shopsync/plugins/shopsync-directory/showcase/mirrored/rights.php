<?php
/** Takes the right to edit and delete mirrored posts from the site's users. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** A mirror through REST signs in with a key or an application password, and has no session as the block editor has. */
function is_program(): bool {
	$is_rest = defined( 'REST_REQUEST' ) && REST_REQUEST;
	return ( $is_rest && ! wp_get_session_token() ) || wp_doing_cron() || ( defined( 'WP_CLI' ) && WP_CLI );
}

function ajax_action(): string {
	return wp_doing_ajax() && is_string( $_REQUEST['action'] ?? null ) ? $_REQUEST['action'] : '';
}

/** Nobody may delete a mirrored post, or edit one that has no open field. */
function limit_rights( array $needed, $right, $user_id, array $arguments ): array {
	// WordPress derives these from the right to edit the post. Staff still read drafts, and answer and moderate reviews.
	if ( in_array( $right, array( 'read_post', 'edit_comment' ), true ) || in_array( ajax_action(), array( 'replyto-comment', 'get-comments' ), true ) ) {
		unset( $needed['mirrored'] );
		return $needed;
	}
	$is_deletion = in_array( $right, array( 'delete_post', 'delete_page' ), true );
	// WooCommerce's list links each name to the editor, whatever the right. The editor then explains.
	$is_edit = in_array( $right, array( 'edit_post', 'edit_page' ), true ) && ! doing_action( 'manage_product_posts_custom_column' );
	if ( ! ( $is_deletion || $is_edit ) || empty( $arguments[0] ) || is_program() ) {
		return $needed;
	}
	$open = OpenFields::of( get_post( $arguments[0] )->ID ?? 0 );
	return $open && ( $is_deletion || ! $open->names ) ? $needed + array( 'mirrored' => 'do_not_allow' ) : $needed;
}

add_filter( 'map_meta_cap', __NAMESPACE__ . '\limit_rights', 10, 4 );
