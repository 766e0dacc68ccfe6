<?php
/** Keeps an editor that was left open in wp-admin from undoing what the member has published since. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** The editor's input that has a digest of each part of the profile, as the editor first showed it. */
const OPENED_INPUT = 'directory_opened';

/** Equal for a stored value and for what the editor sends of it when nobody has touched it. */
function part_digest( $value ): string {
	$texts = array_map( fn( $text ) => preg_replace( '/\s+/', '', html_to_text( $text ) ), array_filter( (array) $value, 'is_scalar' ) );
	// What the editor sends for no term, no photo and a switch that is off.
	$texts = array_diff( $texts, array( '', '0', '-1' ) );
	sort( $texts, SORT_STRING );
	return md5( wp_json_encode( $texts ) );
}

function part_digests( \WP_Post $post ): array {
	$parts = array( 'post_title' => $post->post_title, 'content' => $post->post_content, 'post_status' => $post->post_status, '_thumbnail_id' => get_post_thumbnail_id( $post ) );
	foreach ( array_keys( definition()['taxonomies'] ) as $taxonomy ) {
		$parts[ "terms_$taxonomy" ] = wp_get_object_terms( $post->ID, $taxonomy, array( 'fields' => 'ids' ) );
	}
	foreach ( array_keys( public_fields() ) as $name ) {
		$parts[ "field_$name" ] = get_post_meta( $post->ID, $name, true );
	}
	return array_map( __NAMESPACE__ . '\part_digest', $parts );
}

function note_opened_parts( \WP_Post $post ): void {
	if ( PROFILE_TYPE === $post->post_type ) {
		printf( '<input type="hidden" name="%s" value="%s">', esc_attr( OPENED_INPUT ), esc_attr( wp_json_encode( part_digests( $post ) ) ) );
	}
}

/** Takes out of the request each part that has changed in the profile and not in the editor. WordPress then checks and saves the rest. */
function drop_stale_inputs(): void {
	$post   = get_post( (int) ( $_POST['post_ID'] ?? 0 ) );
	$opened = is_string( $_POST[ OPENED_INPUT ] ?? null ) ? json_decode( wp_unslash( $_POST[ OPENED_INPUT ] ), true ) : null;
	if ( ! $post || PROFILE_TYPE !== $post->post_type || ! is_array( $opened ) ) {
		return;
	}
	$outdated = array_diff_assoc( $opened, part_digests( $post ) );
	$without  = fn( array $inputs, callable $part_of ) => array_filter(
		$inputs,
		fn( $value, $key ) => ! isset( $outdated[ $part_of( $key ) ] ) || part_digest( wp_unslash( $value ) ) !== $outdated[ $part_of( $key ) ],
		ARRAY_FILTER_USE_BOTH
	);
	$_POST    = $without( $_POST, 'strval' );
	if ( is_array( $_POST['tax_input'] ?? null ) ) {
		$_POST['tax_input'] = $without( $_POST['tax_input'], fn( $taxonomy ) => "terms_$taxonomy" );
	}
	if ( is_array( $_POST['acf'] ?? null ) && function_exists( 'acf_get_field' ) ) {
		$_POST['acf'] = $without( $_POST['acf'], fn( $key ) => 'field_' . ( acf_get_field( $key )['name'] ?? '' ) );
	}
}

add_action( 'edit_form_top', __NAMESPACE__ . '\note_opened_parts' );
add_action( 'admin_action_editpost', __NAMESPACE__ . '\drop_stale_inputs' );
