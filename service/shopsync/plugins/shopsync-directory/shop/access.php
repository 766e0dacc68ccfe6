<?php
/** Who may see and change profiles outside the member's own form. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Administrators and shop managers have it. A role that can edit posts does not, since a member may have such a role. */
const STAFF_CAPABILITY = 'manage_directory';

function grant_staff_capability( array $capabilities ): array {
	$is_staff = ! empty( $capabilities['manage_options'] ) || ! empty( $capabilities['manage_woocommerce'] );
	return $capabilities + array( STAFF_CAPABILITY => $is_staff );
}

function only_for_staff( array $arguments ): array {
	$capabilities = array(
		'create_posts', 'edit_posts', 'edit_others_posts', 'edit_private_posts', 'edit_published_posts', 'publish_posts',
		'read_private_posts', 'delete_posts', 'delete_others_posts', 'delete_private_posts', 'delete_published_posts',
	);
	return array( 'capabilities' => array_fill_keys( $capabilities, STAFF_CAPABILITY ), 'map_meta_cap' => true ) + $arguments;
}

/** Visitors see profiles on the showcase, so the shop has no pages for them. */
function without_pages( array $arguments ): array {
	return array( 'public' => false, 'show_ui' => true, 'rewrite' => false ) + $arguments;
}

function terms_only_for_staff( array $arguments ): array {
	return array( 'capabilities' => array_fill_keys( array( 'manage_terms', 'edit_terms', 'delete_terms', 'assign_terms' ), STAFF_CAPABILITY ) ) + $arguments;
}

/** The site's own code, or a field group of its own in ACF, may offer a field of the same name. */
function drop_admin_only_fields( \WP_REST_Response $response ): \WP_REST_Response {
	$admin_only = array_diff_key( definition()['fields'], public_fields() );
	foreach ( array( 'meta', 'acf' ) as $part ) {
		if ( is_array( $response->data[ $part ] ?? null ) ) {
			$response->data[ $part ] = array_diff_key( $response->data[ $part ], $admin_only );
		}
	}
	return $response;
}

add_filter( 'user_has_cap', __NAMESPACE__ . '\grant_staff_capability' );
add_filter( 'shopsync_directory_post_type_args', fn( $arguments ) => without_pages( only_for_staff( $arguments ) ), 5 );
add_filter( 'shopsync_directory_definition_type_args', __NAMESPACE__ . '\only_for_staff', 5 );
add_filter( 'shopsync_directory_taxonomy_args', __NAMESPACE__ . '\terms_only_for_staff', 5 );
add_filter( 'rest_prepare_' . PROFILE_TYPE, __NAMESPACE__ . '\drop_admin_only_fields', PHP_INT_MAX );
