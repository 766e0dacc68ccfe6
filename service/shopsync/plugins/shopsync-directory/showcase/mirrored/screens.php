<?php
/** Marks mirrored posts in wp-admin, links to their originals, and says what can be edited here. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const MIRRORED_SCRIPT = 'shopsync-mirrored';

function original_link_html( Original $original ): string {
	$address = $original->address();
	return $address ? sprintf( '<a href="%s">%s</a>', esc_url( $address ), esc_html__( 'Edit the original on the shop', 'shopsync-directory' ) ) : '';
}

function open_field_label( string $name ): string {
	$labels = array(
		'name'               => __( 'Name', 'shopsync-directory' ),
		'slug'               => __( 'Slug', 'shopsync-directory' ),
		'description'        => __( 'Description', 'shopsync-directory' ),
		'short_description'  => __( 'Short description', 'shopsync-directory' ),
		'menu_order'         => __( 'Order', 'shopsync-directory' ),
		'images'             => __( 'Images', 'shopsync-directory' ),
		'prices'             => __( 'Prices', 'shopsync-directory' ),
		'stock'              => __( 'Stock', 'shopsync-directory' ),
		'downloads'          => __( 'Download files', 'shopsync-directory' ),
		'featured'           => __( 'Featured', 'shopsync-directory' ),
		'catalog_visibility' => __( 'Catalogue visibility', 'shopsync-directory' ),
		'linked_products'    => __( 'Linked products', 'shopsync-directory' ),
	);

	[ $kind, $key ] = explode( ':', "$name:" );
	return $labels[ $name ] ?? ( 'taxonomy' === $kind ? get_taxonomy( $key )->label ?? $key : ( $key ?: $name ) );
}

/** Plain text. */
function mirrored_notice( OpenFields $open ): string {
	if ( ! $open->names ) {
		return __( 'This is a copy that shopsync keeps in step with the shop, so it can\'t be edited or deleted here.', 'shopsync-directory' );
	}
	/* translators: %s: a list of fields, such as "Prices and Stock" */
	$text = __( 'This is a copy that shopsync keeps in step with the shop. Only these can be edited here: %s. Changes to its other fields are not saved.', 'shopsync-directory' );
	return sprintf( $text, wp_sprintf( '%l', array_map( __NAMESPACE__ . '\open_field_label', $open->names ) ) );
}

function mark_in_list( array $states, $post ): array {
	if ( $post && Original::of( $post->ID ) ) {
		$states['shopsync'] = esc_html__( 'Mirrored', 'shopsync-directory' );
	}
	return $states;
}

function link_in_list( array $actions, \WP_Post $post ): array {
	if ( ! ( $original = Original::of( $post->ID ) ) ) {
		return $actions;
	}
	// Prices and stock are what Quick Edit is used for. It would offer the other fields too, in vain.
	if ( ! array_intersect( OpenFields::of( $post->ID )->names, array( 'prices', 'stock' ) ) ) {
		unset( $actions['inline hide-if-no-js'] );
	}
	return $actions + array_filter( array( 'shopsync_original' => original_link_html( $original ) ) );
}

/** Explains a post that can't be opened, where WordPress would say only that the user is not allowed to. */
function open_editor(): void {
	$id       = (int) ( $_GET['post'] ?? $_POST['post_ID'] ?? 0 );
	$original = current_user_can( 'edit_posts' ) ? Original::of( $id ) : null;
	if ( ! $original ) {
		return;
	}
	$open   = OpenFields::of( $id );
	$notice = sprintf( '<p>%s %s</p>', esc_html( mirrored_notice( $open ) ), original_link_html( $original ) );
	if ( ! $open->names ) {
		wp_die( $notice, esc_html__( 'Mirrored', 'shopsync-directory' ), array( 'response' => 403, 'back_link' => true ) );
	}
	add_action( 'admin_notices', fn() => print "<div class=\"notice notice-info\">$notice</div>" );
	$settings = array(
		'notice'     => $notice,
		'open'       => $open->names,
		'inputs'     => $open->parts( 'inputs' ),
		'taxonomies' => get_object_taxonomies( get_post( $id ) ),
	);
	wp_enqueue_script( MIRRORED_SCRIPT, plugins_url( 'showcase/mirrored/editor.js', PLUGIN_FILE ), array(), VERSION, true );
	wp_add_inline_script( MIRRORED_SCRIPT, 'var shopsyncMirrored = ' . wp_json_encode( $settings, JSON_HEX_TAG ), 'before' );
}

add_filter( 'display_post_states', __NAMESPACE__ . '\mark_in_list', 10, 2 );
add_filter( 'display_media_states', __NAMESPACE__ . '\mark_in_list', 10, 2 );
add_filter( 'post_row_actions', __NAMESPACE__ . '\link_in_list', PHP_INT_MAX, 2 );
add_filter( 'page_row_actions', __NAMESPACE__ . '\link_in_list', PHP_INT_MAX, 2 );
add_filter( 'media_row_actions', __NAMESPACE__ . '\link_in_list', PHP_INT_MAX, 2 );
add_action( 'load-post.php', __NAMESPACE__ . '\open_editor' );
