<?php
/** Keeps a member's text inert when staff save it, since WordPress's editors turn entities back into characters. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

function keep_text_inert( array $data, array $given ): array {
	if ( PROFILE_TYPE !== $data['post_type'] ) {
		return $data;
	}
	$stored  = empty( $given['ID'] ) ? null : get_post( $given['ID'] );
	$title   = wp_unslash( $data['post_title'] );
	$content = wp_unslash( $data['post_content'] );
	if ( ! $stored || $title !== $stored->post_title ) {
		$data['post_title'] = wp_slash( text_to_html( html_entity_decode( $title, ENT_QUOTES | ENT_HTML5, 'UTF-8' ) ) );
	}
	if ( ! $stored || $content !== $stored->post_content ) {
		$pieces               = array_map( fn( $piece ) => 0 === strpos( $piece, '<' ) ? $piece : disarm( $piece ), wp_html_split( $content ) );
		$data['post_content'] = wp_slash( implode( '', $pieces ) );
	}
	return $data;
}

add_filter( 'wp_insert_post_data', __NAMESPACE__ . '\keep_text_inert', 10, 2 );
