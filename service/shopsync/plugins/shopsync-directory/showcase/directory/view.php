<?php
/** The directory: its form, a card for each profile, and links to the other pages. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const DIRECTORY_STYLE = 'shopsync-directory';
const USUAL_PAGE_SIZE = 12;
const LARGEST_PAGE    = 100;

/**
 * `$filters` names the taxonomies to offer. `$within` limits the directory to a term's slug for each taxonomy that it
 * names; on a term's archive, that term is added.
 */
function directory_html( int $page_size, bool $has_search, array $filters, array $within ): string {
	static $count = 0;
	$id           = 'directory' . ( ++$count > 1 ? "-$count" : '' );
	$taxonomies   = array_keys( definition()['taxonomies'] );
	$filters      = array_values( array_intersect( $filters, $taxonomies ) );
	$choices      = new Choices( $has_search, $filters );
	if ( $taxonomies && is_tax( $taxonomies ) ) {
		$within += array( get_queried_object()->taxonomy => get_queried_object()->slug );
	}

	$query = new ProfileQuery();
	foreach ( array( $within, $choices->slugs ) as $slugs ) {
		foreach ( $slugs as $taxonomy => $slug ) {
			$query->in_term( $taxonomy, $slug );
		}
	}
	$query->with_words( $choices->search );
	$page = $query->page( $choices->page, max( 1, min( LARGEST_PAGE, $page_size ) ) );

	wp_enqueue_style( DIRECTORY_STYLE );
	$cards = implode( '', array_map( __NAMESPACE__ . '\card_html', $page->profiles ) );
	return sprintf(
		'<div class="shopsync-directory" id="%1$s">%2$s<p class="shopsync-directory__count" id="%1$s-results" role="status">%3$s</p>%4$s%5$s</div>',
		$id,
		( new DirectoryForm( $id, $choices ) )->html( $has_search, $filters, $within ),
		esc_html( count_text( $page, $choices ) ),
		$cards ? "<ul class=\"shopsync-directory__cards\">$cards</ul>" : '',
		paging_html( $page, $choices, "#$id-results" )
	);
}

function count_text( ResultPage $page, Choices $choices ): string {
	if ( ! $page->total ) {
		return $choices->is_narrowed()
			? __( 'No results. Try fewer words or filters.', 'shopsync-directory' )
			: __( 'Nobody is listed yet.', 'shopsync-directory' );
	}
	/* translators: %s: a number of profiles */
	return sprintf( _n( '%s result', '%s results', $page->total, 'shopsync-directory' ), number_format_i18n( $page->total ) );
}

/** A card has the photo, the name, the first text field, the terms of the first taxonomy, and how the text begins. */
function card_html( Profile $profile ): string {
	$text_fields = wp_list_filter( public_fields(), array( 'type' => 'text' ) );
	$lines       = array(
		'terms' => implode( ', ', array_map( __NAMESPACE__ . '\term_name_html', array_slice( current( $profile->terms ) ?: array(), 0, 4 ) ) ),
		'place' => text_to_html( $profile->fields[ key( $text_fields ) ] ?? '' ),
		'about' => text_to_html( shortened( html_to_text( $profile->about ), 130 ) ),
	);
	$name        = '' === $profile->name ? label( 'singular' ) : $profile->name;
	$text        = sprintf( '<h2 class="shopsync-card__name"><a href="%s">%s</a></h2>', esc_url( get_permalink( $profile->id ) ), text_to_html( $name ) );
	foreach ( array_filter( $lines, 'strlen' ) as $kind => $line ) {
		$text .= "<p class=\"shopsync-card__$kind\">$line</p>";
	}
	$initial = '<span class="shopsync-photo" aria-hidden="true">' . text_to_html( mb_substr( $name, 0, 1 ) ) . '</span>';
	$html    = ( photo_html( $profile, 'thumbnail', '4.5rem' ) ?: $initial ) . "<div>$text</div>";
	return '<li class="shopsync-card">' . apply_filters( 'shopsync_directory_card_html', $html, $profile ) . '</li>';
}

/** Cuts plain text to a number of characters, at a space if there is one near the end. */
function shortened( string $text, int $length ): string {
	$text = trim( (string) preg_replace( '/\s+/u', ' ', $text ) );
	return mb_strlen( $text ) > $length ? preg_replace( '/[ ,.]+\S{0,20}$/u', '', mb_substr( $text, 0, $length ) ) . '…' : $text;
}

/** Links to the first page, the last, and those beside this one. */
function paging_html( ResultPage $page, Choices $choices, string $anchor ): string {
	if ( $page->last < 2 ) {
		return '';
	}
	$link    = fn( $number, $text, $attributes ) => sprintf( '<a href="%s" %s>%s</a>', esc_attr( $choices->address( $number ) . $anchor ), $attributes, esc_html( $text ) );
	$numbers = array_unique( array( 1, ...range( max( 1, $page->number - 1 ), min( $page->last, $page->number + 1 ) ), $page->last ) );
	$html    = $page->number > 1 ? $link( $page->number - 1, __( 'Previous', 'shopsync-directory' ), 'rel="prev"' ) : '';
	$before  = 0;
	foreach ( $numbers as $number ) {
		/* translators: %s: a page's number */
		$name   = sprintf( 'aria-label="%s"', esc_attr( sprintf( __( 'Page %s', 'shopsync-directory' ), $number ) ) );
		$html  .= $number > $before + 1 ? '<span aria-hidden="true">…</span>' : '';
		$html  .= $link( $number, number_format_i18n( $number ), $number === $page->number ? "$name aria-current=\"page\"" : $name );
		$before = $number;
	}
	$html .= $page->number < $page->last ? $link( $page->number + 1, __( 'Next', 'shopsync-directory' ), 'rel="next"' ) : '';
	return sprintf( '<nav class="shopsync-directory__pages" aria-label="%s">%s</nav>', esc_attr__( 'Pages of results', 'shopsync-directory' ), $html );
}

add_action( 'init', fn() => wp_register_style( DIRECTORY_STYLE, plugins_url( 'showcase/directory/directory.css', PLUGIN_FILE ), array(), VERSION ) );
