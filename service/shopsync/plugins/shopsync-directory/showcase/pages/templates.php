<?php
/** Templates for a profile's own address, the archive and terms' archives. A theme's own of the same names come first. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const PROFILE_TEMPLATE = 'single-' . PROFILE_TYPE;
const ARCHIVE_TEMPLATE = 'archive-' . PROFILE_TYPE;

function is_directory_archive(): bool {
	$taxonomies = array_keys( definition()['taxonomies'] );
	return ! is_search() && ( is_post_type_archive( PROFILE_TYPE ) || ( $taxonomies && is_tax( $taxonomies ) ) );
}

function is_directory_page(): bool {
	return is_singular( PROFILE_TYPE ) || is_directory_archive();
}

/** A term's archive takes the directory's template rather than the theme's general `taxonomy`, which is last in the list. */
function use_archive_template_for_terms( array $names ): array {
	if ( is_directory_archive() ) {
		array_splice( $names, -1, 1, ARCHIVE_TEMPLATE . '.php' );
	}
	return $names;
}

/** In a classic theme, replaces a template that is meant for any post or archive. */
function classic_template( string $file ): string {
	if ( wp_is_block_theme() || ! is_directory_page() || ! in_array( basename( $file ), array( '', 'single.php', 'archive.php' ), true ) ) {
		return $file;
	}
	return __DIR__ . '/classic.php';
}

/** One of our two templates for a block theme, or null for any other slug. */
function block_template( string $slug ): ?\WP_Block_Template {
	$titles = array( PROFILE_TEMPLATE => label( 'profile' ), ARCHIVE_TEMPLATE => label( 'plural' ) );
	if ( ! isset( $titles[ $slug ] ) || ! wp_is_block_theme() ) {
		return null;
	}
	$part                     = fn( $name ) => get_comment_delimited_block_content( 'core/template-part', array( 'slug' => $name, 'tagName' => $name, 'theme' => get_stylesheet() ), '' );
	$template                 = new \WP_Block_Template();
	$template->id             = get_stylesheet() . "//$slug";
	$template->theme          = get_stylesheet();
	$template->slug           = $slug;
	$template->title          = $titles[ $slug ];
	$template->type           = 'wp_template';
	$template->source         = 'theme';
	$template->status         = 'publish';
	$template->has_theme_file = true;
	$template->is_custom      = false;
	$template->content        = $part( 'header' ) . file_get_contents( __DIR__ . "/$slug.html" ) . $part( 'footer' );
	return $template;
}

/** Adds ours to what WordPress found, unless the theme or the site editor has one of that slug. */
function add_block_templates( array $found, array $query, string $type ): array {
	if ( 'wp_template' !== $type || isset( $query['post_type'] ) || isset( $query['wp_id'] ) ) {
		return $found;
	}
	$slugs = array_diff( $query['slug__in'] ?? array( PROFILE_TEMPLATE, ARCHIVE_TEMPLATE ), wp_list_pluck( $found, 'slug' ) );
	return array_merge( $found, array_filter( array_map( __NAMESPACE__ . '\block_template', $slugs ) ) );
}

/** The site editor asks for a template by its ID. */
function block_template_by_id( $found, string $id, string $type ) {
	return $found ?? ( 'wp_template' === $type ? block_template( basename( $id ) ) : null );
}

add_filter( 'taxonomy_template_hierarchy', __NAMESPACE__ . '\use_archive_template_for_terms' );
add_filter( 'single_template', __NAMESPACE__ . '\classic_template' );
add_filter( 'archive_template', __NAMESPACE__ . '\classic_template' );
add_filter( 'taxonomy_template', __NAMESPACE__ . '\classic_template' );
add_filter( 'get_block_templates', __NAMESPACE__ . '\add_block_templates', 10, 3 );
add_filter( 'get_block_file_template', __NAMESPACE__ . '\block_template_by_id', 10, 3 );
