<?php
/** Cleans and checks what was typed into a field. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** In characters, by the field's type. */
const LONGEST = array( 'name' => 120, 'about' => 10000, 'textarea' => 5000, 'url' => 500 );
const LONGEST_OTHERWISE = 200;

function longest( array $field ): int {
	return LONGEST[ $field['type'] ] ?? LONGEST_OTHERWISE;
}

function is_multiline( array $field ): bool {
	return in_array( $field['type'], array( 'about', 'textarea' ), true );
}

/** The text as it was typed, less control characters. Not sanitize_text_field(), which eats "<3" and "%20". */
function clean_value( array $field, $typed ) {
	$texts = array_map( fn( $text ) => clean_text( $text, is_multiline( $field ) ), array_filter( (array) $typed, 'is_string' ) );
	$value = field_value( $field, array_unique( $texts ) );
	// People type "clinic.example".
	return 'url' === $field['type'] && preg_match( '~^[^\s:/@]+\.[^\s:/@]+(/|$)~', $value ) ? "https://$value" : $value;
}

function clean_text( string $text, bool $is_multiline ): string {
	$text = htmlspecialchars_decode( htmlspecialchars( $text, ENT_NOQUOTES | ENT_SUBSTITUTE, 'UTF-8' ), ENT_NOQUOTES ); // Mends broken UTF-8.
	$text = preg_replace( array( '/\r\n?/', '/[\x00-\x08\x0B-\x1F\x7F]/' ), array( "\n", '' ), $text );
	return trim( $is_multiline ? $text : strtr( $text, "\n\t", '  ' ) );
}

/** A value that the profile has stays on offer, even if the definition no longer lists it. */
function with_stored_choices( array $field, $stored ): array {
	if ( $field['choices'] ) {
		$values            = array_filter( (array) $stored, 'strlen' );
		$field['choices'] += array_combine( $values, $values );
	}
	return $field;
}

/** What is wrong with a clean value, or ''. */
function value_error( array $field, $value ): string {
	if ( '' === $value || array() === $value ) {
		return '';
	}
	if ( in_array( $field['type'], array( 'select', 'checkbox', 'true_false' ), true ) ) {
		$allowed = 'true_false' === $field['type'] ? array( '0', '1' ) : array_keys( $field['choices'] );
		return array_diff( (array) $value, $allowed ) ? __( 'Choose from the list.', 'shopsync-directory' ) : '';
	}
	if ( mb_strlen( $value ) > longest( $field ) ) {
		/* translators: %s: a number */
		return sprintf( __( 'Use at most %s characters.', 'shopsync-directory' ), number_format_i18n( longest( $field ) ) );
	}
	switch ( $field['type'] ) {
		case 'email':
			return is_email( $value ) ? '' : __( 'Enter an email address, such as name@example.com.', 'shopsync-directory' );
		case 'url':
			return preg_match( '~^https?://[^\s<>"/@]+\.[^\s<>"/@]+(/[^\s<>"]*)?$~iuD', $value ) ? '' : __( 'Enter a web address, such as https://example.com.', 'shopsync-directory' );
		case 'phone':
			return preg_match( '~^\+?[\d ()./-]*\d[\d ()./-]*((x|ext\.?) ?\d+)?$~iD', $value ) ? '' : __( 'Enter a phone number, such as +1 202 555 0100.', 'shopsync-directory' );
		case 'number':
			return is_numeric( $value ) ? '' : __( 'Enter a number, such as 12 or 12.5.', 'shopsync-directory' );
	}
	return '';
}

/** Stores a value as ACF would, so that either can read it. */
function store_value( int $profile_id, string $name, array $field, $value ): void {
	if ( field_value( $field, get_post_meta( $profile_id, $name, true ) ) === $value ) {
		return;
	}
	if ( '' === $value || array() === $value ) {
		delete_post_meta( $profile_id, $name );
	} else {
		update_post_meta( $profile_id, $name, wp_slash( $value ) );
		add_post_meta( $profile_id, "_$name", acf_key( $name ), true );
	}
}

function acf_key( string $name ): string {
	return "field_directory_$name";
}
