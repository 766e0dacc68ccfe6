<?php
/** Keeps the definition's public part in one published post, where shopsync reads it like any other record. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** A digest of what the post has, which spares most requests a look at it. */
const PUBLISHED_OPTION = 'shopsync_directory_published';

function publish_definition(): void {
	$json = wp_json_encode( array_merge( definition(), array( 'fields' => public_fields() ) ), JSON_FORCE_OBJECT );
	if ( md5( $json ) === get_option( PUBLISHED_OPTION ) ) {
		return;
	}
	with_lock( 'the definition', fn() => write_definition_post( $json ) );
	update_option( PUBLISHED_OPTION, md5( $json ), true );
}

function write_definition_post( string $json ): void {
	global $wpdb;
	$post = array(
		'ID'          => (int) $wpdb->get_var( $wpdb->prepare( "SELECT MIN( ID ) FROM $wpdb->posts WHERE post_type = %s", DEFINITION_TYPE ) ),
		'post_type'   => DEFINITION_TYPE,
		'post_status' => 'publish',
		'post_title'  => 'Directory definition',
		'post_name'   => 'definition',
		'post_author' => 0,
		'meta_input'  => array( 'definition' => $json ),
	);
	wp_insert_post( wp_slash( $post ) );
}

/** Whoever edits or deletes the post, the next request writes it again. */
function doubt_definition_post( $id, \WP_Post $post ): void {
	if ( DEFINITION_TYPE === $post->post_type ) {
		delete_option( PUBLISHED_OPTION );
	}
}

add_action( 'wp_loaded', __NAMESPACE__ . '\publish_definition' );
add_action( 'clean_post_cache', __NAMESPACE__ . '\doubt_definition_post', 10, 2 );
