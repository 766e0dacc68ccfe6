<?php
/** The directory and a profile, each as a block and as a shortcode. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const EDITOR_SCRIPT = 'shopsync-directory-blocks';

function register_blocks(): void {
	$needs = array( 'wp-blocks', 'wp-block-editor', 'wp-components', 'wp-core-data', 'wp-data', 'wp-element', 'wp-html-entities', 'wp-i18n', 'wp-server-side-render' );
	wp_register_script( EDITOR_SCRIPT, plugins_url( 'showcase/blocks/editor.js', PLUGIN_FILE ), $needs, VERSION );
	wp_set_script_translations( EDITOR_SCRIPT, 'shopsync-directory' );
	register_block_type( __DIR__ . '/directory', array( 'render_callback' => __NAMESPACE__ . '\directory_block' ) );
	register_block_type( __DIR__ . '/profile', array( 'render_callback' => __NAMESPACE__ . '\profile_block' ) );
	add_shortcode( 'shopsync_directory', __NAMESPACE__ . '\directory_shortcode' );
	add_shortcode( 'shopsync_profile', __NAMESPACE__ . '\profile_shortcode' );
}

function tell_editor_the_taxonomies(): void {
	wp_add_inline_script( EDITOR_SCRIPT, 'var shopsyncTaxonomies = ' . wp_json_encode( (object) wp_list_pluck( definition()['taxonomies'], 'label' ) ), 'before' );
}

/** The block lists the filters that it leaves out, so that it offers a taxonomy that the shop adds later. */
function directory_block( array $attributes ): string {
	$filters = array_diff( array_keys( definition()['taxonomies'] ), $attributes['hiddenFilters'] );
	$within  = array_filter( array_filter( $attributes['within'], 'is_string' ), 'strlen' );
	return in_block_wrapper( directory_html( $attributes['perPage'], $attributes['search'], $filters, $within ) );
}

function directory_shortcode( $attributes ): string {
	$taxonomies = array_keys( definition()['taxonomies'] );
	$usual      = array( 'per_page' => USUAL_PAGE_SIZE, 'search' => 'yes', 'filters' => implode( ',', $taxonomies ) );
	$within     = array_filter( array_intersect_key( array_diff_key( (array) $attributes, $usual ), array_flip( $taxonomies ) ), 'strlen' );
	$attributes = shortcode_atts( $usual, $attributes, 'shopsync_directory' );
	$has_search = filter_var( $attributes['search'], FILTER_VALIDATE_BOOLEAN );
	return directory_html( (int) $attributes['per_page'] ?: USUAL_PAGE_SIZE, $has_search, wp_parse_list( $attributes['filters'] ), $within );
}

function profile_block( array $attributes, string $content, \WP_Block $block ): string {
	$id = $attributes['profileId'] ?: $block->context['postId'] ?? get_queried_object_id();
	return in_block_wrapper( published_profile_html( (int) $id, $attributes['heading'] ) );
}

function profile_shortcode( $attributes ): string {
	$attributes = shortcode_atts( array( 'id' => get_the_ID(), 'slug' => '', 'heading' => 2 ), $attributes, 'shopsync_profile' );
	$id         = '' === $attributes['slug'] ? $attributes['id'] : get_page_by_path( $attributes['slug'], OBJECT, array( PROFILE_TYPE ) )->ID ?? 0;
	return published_profile_html( (int) $id, (int) $attributes['heading'] );
}

/** The profile with this ID on this site, or '' if it is hidden. */
function published_profile_html( int $id, int $heading ): string {
	$post = $id ? get_post( $id ) : null;
	if ( ! $post || PROFILE_TYPE !== $post->post_type || 'publish' !== $post->post_status || '' !== $post->post_password ) {
		return '';
	}
	return ( is_single( $id ) ? directory_link_html() : '' ) . profile_html( Profile::of( $post ), array( 'heading' => $heading ) );
}

/** The way from a profile's own page to the others. */
function directory_link_html(): string {
	$address = get_post_type_archive_link( PROFILE_TYPE );
	$link    = '<p class="shopsync-directory-link"><a href="%s"><span aria-hidden="true">‹ </span>%s</a></p>';
	return $address ? sprintf( $link, esc_url( $address ), text_to_html( label( 'plural' ) ) ) : '';
}

function in_block_wrapper( string $html ): string {
	return $html ? sprintf( '<div %s>%s</div>', get_block_wrapper_attributes(), $html ) : '';
}

/** A style that is first asked for while the page renders comes in the footer, after the page has been shown without it. */
function enqueue_styles_early(): void {
	$content = is_singular() ? get_queried_object()->post_content ?? '' : '';
	if ( is_directory_page() || false !== strpos( $content, '[shopsync_' ) ) {
		wp_enqueue_style( DIRECTORY_STYLE );
		wp_enqueue_style( PROFILE_STYLE );
	}
}

add_action( 'init', __NAMESPACE__ . '\register_blocks', 12 );
add_action( 'enqueue_block_editor_assets', __NAMESPACE__ . '\tell_editor_the_taxonomies' );
add_action( 'wp_enqueue_scripts', __NAMESPACE__ . '\enqueue_styles_early' );
