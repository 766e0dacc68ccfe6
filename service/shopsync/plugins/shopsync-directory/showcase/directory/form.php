<?php
/** The directory's search box and filters: a plain form, which needs no script. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class DirectoryForm {
	private $id;
	private $choices;

	/** `$id` is the HTML ID of the directory that the form is in. */
	public function __construct( string $id, Choices $choices ) {
		$this->id      = $id;
		$this->choices = $choices;
	}

	/** `$within` has a slug by taxonomy. Such a taxonomy's filter offers only the terms below that one. */
	public function html( bool $has_search, array $taxonomies, array $within ): string {
		$in_use   = terms_in_use( $taxonomies );
		$controls = $has_search ? $this->search_html() : '';
		foreach ( $taxonomies as $taxonomy ) {
			$top       = isset( $within[ $taxonomy ] ) ? get_term_by( 'slug', $within[ $taxonomy ], $taxonomy ) : null;
			$controls .= $this->filter_html( $taxonomy, $top->term_id ?? 0, $in_use );
		}
		if ( ! $controls ) {
			return '';
		}
		foreach ( Choices::page_parameters() as $name => $value ) {
			$controls .= sprintf( '<input type="hidden" name="%s" value="%s">', esc_attr( $name ), text_to_html( $value ) );
		}
		$clear = sprintf( '<a href="%s">%s</a>', esc_attr( Choices::cleared_address() . "#$this->id" ), esc_html__( 'Clear all', 'shopsync-directory' ) );
		return sprintf(
			'<form class="shopsync-directory__form" role="search" aria-label="%s" action="#%s">%s<div class="shopsync-directory__actions"><button type="submit" class="wp-element-button button">%s</button>%s</div></form>',
			text_to_html( label( 'plural' ) ),
			esc_attr( $this->id ),
			$controls,
			esc_html__( 'Show results', 'shopsync-directory' ),
			$this->choices->is_narrowed() ? $clear : ''
		);
	}

	private function search_html(): string {
		return sprintf(
			'<div class="shopsync-directory__search"><label for="%1$s-search">%2$s</label><input type="search" id="%1$s-search" name="%3$s" value="%4$s"></div>',
			esc_attr( $this->id ),
			esc_html__( 'Search', 'shopsync-directory' ),
			Choices::SEARCH,
			text_to_html( $this->choices->search )
		);
	}

	private function filter_html( string $taxonomy, int $top, array $in_use ): string {
		$children = array();
		foreach ( get_terms( array( 'taxonomy' => $taxonomy, 'hide_empty' => false, 'update_term_meta_cache' => false ) ) as $term ) {
			$children[ $term->parent ][] = $term;
		}
		$chosen  = $this->choices->slugs[ $taxonomy ] ?? null;
		$options = self::options( $children, $top, $in_use );
		// The form must say what the results are filtered by, even if no profile has that term any more.
		if ( null !== $chosen && ! isset( $options[ $chosen ] ) ) {
			$term               = get_term_by( 'slug', $chosen, $taxonomy );
			$options[ $chosen ] = $term ? term_name_html( $term ) : text_to_html( $chosen );
		}
		if ( ! $options ) {
			return '';
		}
		$html = '<option value="">' . esc_html_x( 'All', 'no filter', 'shopsync-directory' ) . '</option>';
		foreach ( $options as $slug => $name ) {
			$html .= sprintf( '<option value="%s"%s>%s</option>', text_to_html( $slug ), selected( $slug, $chosen, false ), $name );
		}
		return sprintf(
			'<div><label for="%1$s">%2$s</label><select id="%1$s" name="%3$s">%4$s</select></div>',
			esc_attr( "$this->id-by-$taxonomy" ),
			text_to_html( definition()['taxonomies'][ $taxonomy ]['label'] ),
			esc_attr( Choices::FILTER . $taxonomy ),
			$html
		);
	}

	/** Indented names by slug, for the terms below `$parent` that are in use or have one below them that is. */
	private static function options( array $children, int $parent, array $in_use, string $indent = '' ): array {
		$options = array();
		foreach ( $children[ $parent ] ?? array() as $term ) {
			$below = self::options( $children, $term->term_id, $in_use, "$indent&nbsp;&nbsp;&nbsp;" );
			if ( $below || isset( $in_use[ $term->term_id ] ) ) {
				$options += array( urldecode( $term->slug ) => $indent . term_name_html( $term ) ) + $below;
			}
		}
		return $options;
	}
}
