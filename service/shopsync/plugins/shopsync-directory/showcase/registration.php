<?php
/** What the showcase registers differently: it follows the shop's definition, and has archives. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const ARCHIVE_SLUG = 'practitioners';

/**
 * Read on each request, by index: a copy in an option would go stale whenever shopsync wrote without the plugin's purge.
 * The post that shopsync wrote comes first, since a site that once had the shop's role has made one of its own.
 */
function mirrored_definition( array $default ): array {
	global $wpdb;
	$json = $wpdb->get_var(
		$wpdb->prepare(
			"SELECT meta_value FROM $wpdb->posts STRAIGHT_JOIN $wpdb->postmeta ON post_id = ID
			WHERE post_type = %s AND meta_key = 'definition'
			ORDER BY NOT EXISTS ( SELECT 1 FROM $wpdb->postmeta tie WHERE tie.post_id = ID AND tie.meta_key = '_shopsync_post' ), post_status <> 'publish', ID LIMIT 1",
			DEFINITION_TYPE
		)
	);
	return $json ? parse_definition( $json ) : $default;
}

function showcase_post_type_args( array $arguments ): array {
	// Profiles are made on the shop. A mirror through REST must still be able to create them here.
	$rights = is_admin() ? array( 'capabilities' => array( 'create_posts' => 'do_not_allow' ), 'map_meta_cap' => true ) : array();
	return array( 'has_archive' => ARCHIVE_SLUG ) + $rights + $arguments;
}

function showcase_taxonomy_args( array $arguments, string $name ): array {
	return array(
		'public'    => true,
		// A query variable such as `region` would turn any page whose address has one into an archive.
		'query_var' => false,
		'rewrite'   => array( 'slug' => ARCHIVE_SLUG . '/' . str_replace( '_', '-', $name ), 'with_front' => false ),
	) + $arguments;
}

/** Lets a page of the site's own have the archive's address, where WordPress would hide it behind the archive. */
function prefer_own_page( array $variables ): array {
	$slug = get_post_type_object( PROFILE_TYPE )->has_archive;
	if ( ! is_admin() && is_string( $slug ) && $slug === $GLOBALS['wp']->request ) {
		$page = get_page_by_path( $slug );
		if ( $page && 'page' === $page->post_type && 'publish' === $page->post_status ) {
			return array( 'pagename' => $slug ) + array_diff_key( $variables, array( 'post_type' => true ) );
		}
	}
	return $variables;
}

add_filter( 'shopsync_directory_definition', __NAMESPACE__ . '\mirrored_definition', 0 );
add_filter( 'shopsync_directory_post_type_args', __NAMESPACE__ . '\showcase_post_type_args', 0 );
add_filter( 'shopsync_directory_taxonomy_args', __NAMESPACE__ . '\showcase_taxonomy_args', 0, 2 );
add_filter( 'request', __NAMESPACE__ . '\prefer_own_page' );
