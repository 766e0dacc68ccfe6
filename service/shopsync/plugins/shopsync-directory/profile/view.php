<?php
/** A profile as visitors see it: on the showcase, and in the shop's preview. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const PROFILE_STYLE = 'shopsync-profile';

/**
 * The caller decides who may see the profile. `$options['heading']` is the level of the name's heading, or 0 for none.
 */
function profile_html( Profile $profile, array $options = array() ): string {
	wp_enqueue_style( PROFILE_STYLE );
	$level = min( 6, (int) ( $options['heading'] ?? 2 ) );
	$html  = sprintf(
		'<div class="shopsync-profile"><div class="shopsync-profile__top">%s<div class="shopsync-profile__text">%s%s</div></div><div class="shopsync-profile__facts">%s%s</div></div>',
		photo_html( $profile, 'medium_large', '14rem' ),
		$level > 0 ? "<h$level class=\"shopsync-profile__name\">" . text_to_html( $profile->name ) . "</h$level>" : '',
		without_shortcodes( wpautop( wp_kses_post( preg_replace( '/<!--.*?-->/s', '', $profile->about ) ) ) ),
		facts_html( field_facts( $profile ) ),
		facts_html( term_facts( $profile ) )
	);
	return apply_filters( 'shopsync_directory_profile_html', $html, $profile, $options );
}

/** The photo, or '' if there is none. `$width` is how wide the style shows it. */
function photo_html( Profile $profile, string $size, string $width ): string {
	// The name stands beside it, so a screen reader needs no description.
	$attributes = array( 'class' => 'shopsync-photo', 'alt' => '', 'sizes' => $width );
	return $profile->photo ? without_shortcodes( wp_get_attachment_image( $profile->photo, $size, false, $attributes ) ) : '';
}

/** A description list. Each fact is a label and its HTML, and is left out if that is empty. */
function facts_html( array $facts ): string {
	$rows = '';
	foreach ( $facts as [ $label, $html ] ) {
		if ( '' !== $html ) {
			$rows .= sprintf( '<div><dt>%s</dt><dd>%s</dd></div>', text_to_html( $label ), $html );
		}
	}
	return $rows ? "<dl>$rows</dl>" : '';
}

function field_facts( Profile $profile ): array {
	$facts = array();
	foreach ( public_fields() as $name => $field ) {
		$facts[] = array( $field['label'], field_html( $field, $profile->fields[ $name ] ?? '' ) );
	}
	return $facts;
}

function term_facts( Profile $profile ): array {
	$facts = array();
	foreach ( definition()['taxonomies'] as $name => $taxonomy ) {
		$terms   = $profile->terms[ $name ] ?? array();
		$facts[] = array( $taxonomy[ count( $terms ) > 1 ? 'plural' : 'label' ], implode( ', ', array_map( __NAMESPACE__ . '\term_html', $terms ) ) );
	}
	return $facts;
}

/** A term's name, which links to its archive if the site has one. */
function term_html( \WP_Term $term ): string {
	$name    = term_name_html( $term );
	$address = is_taxonomy_viewable( $term->taxonomy ) ? get_term_link( $term ) : null;
	return is_string( $address ) ? sprintf( '<a href="%s">%s</a>', esc_url( $address ), $name ) : $name;
}

function term_name_html( \WP_Term $term ): string {
	return text_to_html( html_to_text( $term->name ) );
}

/** `$value` is as field_value() gives it. */
function field_html( array $field, $value ): string {
	if ( '' === $value ) {
		return '';
	}
	switch ( $field['type'] ) {
		case 'true_false':
			return $value ? esc_html__( 'Yes', 'shopsync-directory' ) : esc_html__( 'No', 'shopsync-directory' );
		case 'select':
		case 'checkbox':
			return text_to_html( implode( ', ', array_map( fn( $one ) => $field['choices'][ $one ] ?? $one, (array) $value ) ) );
		case 'email':
			return members_link( is_email( $value ) ? 'mailto:' . str_replace( '%40', '@', rawurlencode( $value ) ) : '', $value );
		case 'phone':
			// A number with an extension, or two numbers, would be dialled as one.
			$is_one_number = preg_match( '/^\+?[\d\s().-]{5,22}$/', $value );
			return members_link( $is_one_number ? 'tel:' . preg_replace( '/\(0\)|[^\d+]/', '', $value ) : '', $value );
		case 'url':
			return members_link( preg_match( '~^https?://~i', $value ) ? esc_url_raw( $value ) : '', $value );
		default:
			return nl2br( text_to_html( $value ) );
	}
}

/** A link to an address that a member gave, or only its text if the address is ''. */
function members_link( string $address, string $text ): string {
	$html = text_to_html( $text );
	return $address ? sprintf( '<a href="%s" rel="nofollow ugc">%s</a>', without_shortcodes( esc_attr( $address ) ), $html ) : $html;
}

add_action( 'init', fn() => wp_register_style( PROFILE_STYLE, plugins_url( 'profile/profile.css', PLUGIN_FILE ), array(), VERSION ) );
