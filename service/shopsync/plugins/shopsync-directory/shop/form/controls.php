<?php
/** The HTML of one input, for members and for staff. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Letters alone stay as they are, since WordPress curls quotes, draws smilies and runs shortcodes even inside a textarea. */
function verbatim( string $text ): string {
	return preg_replace_callback( '/[^a-zA-Z \x80-\xFF]/', fn( $found ) => sprintf( '&#%03d;', ord( $found[0] ) ), $text );
}

function control_id( string $key ): string {
	return "directory-$key";
}

/** It is sent as `directory[KEY]`. */
function control_html( string $key, array $field, $value, string $error = '' ): string {
	$id         = control_id( $key );
	$label      = text_to_html( $field['label'] ) . ( $field['required'] ? ' <span class="directory-form__note">' . esc_html__( '(needed to publish)', 'shopsync-directory' ) . '</span>' : '' );
	$notes      = notes_html( $id, $field['help'], $error );
	$attributes = sprintf( 'id="%s"', $id ) . note_attributes( $id, $field['help'], $error );
	if ( 'checkbox' === $field['type'] ) {
		return sprintf( '<fieldset class="directory-form__field" %s><legend>%s</legend>%s%s</fieldset>', $attributes, $label, $notes, checkboxes_html( $key, $field['choices'], $value ) );
	}
	$input = input_html( $attributes . sprintf( ' name="directory[%s]"', $key ), $field, $value );
	return sprintf( '<div class="directory-form__field"><label for="%s">%s</label>%s%s</div>', $id, $label, $notes, $input );
}

function notes_html( string $id, string $help, string $error ): string {
	$note = fn( $kind, $text ) => '' === $text ? '' : sprintf( '<div class="directory-form__%1$s" id="%2$s-%1$s">%3$s</div>', $kind, $id, text_to_html( $text ) );
	return $note( 'note', $help ) . $note( 'error', $error );
}

function note_attributes( string $id, string $help, string $error ): string {
	$ids = array_keys( array_filter( array( "$id-note" => $help, "$id-error" => $error ) ) );
	return ( $ids ? sprintf( ' aria-describedby="%s"', implode( ' ', $ids ) ) : '' ) . ( $error ? ' aria-invalid="true"' : '' );
}

function input_html( string $attributes, array $field, string $value ): string {
	if ( is_multiline( $field ) ) {
		return sprintf( '<textarea %s rows="%d">%s</textarea>', $attributes, 'about' === $field['type'] ? 8 : 4, verbatim( $value ) );
	}
	if ( in_array( $field['type'], array( 'select', 'true_false' ), true ) ) {
		$choices = 'select' === $field['type'] ? $field['choices'] : array( '1' => __( 'Yes', 'shopsync-directory' ), '0' => __( 'No', 'shopsync-directory' ) );
		$options = '';
		foreach ( array( '' => __( 'Not stated', 'shopsync-directory' ) ) + $choices as $choice => $label ) {
			$options .= sprintf( '<option value="%s"%s>%s</option>', text_to_html( $choice ), selected( $choice, $value, false ), text_to_html( $label ) );
		}
		return "<select $attributes>$options</select>";
	}
	// Always type="text", so that the browser neither refuses nor empties what the server should judge.
	$keyboards = array( 'email' => 'email', 'url' => 'url', 'phone' => 'tel', 'number' => 'decimal' );
	return sprintf( '<input type="text" %s inputmode="%s" value="%s">', $attributes, $keyboards[ $field['type'] ] ?? 'text', text_to_html( $value ) );
}

function checkboxes_html( string $key, array $choices, array $values ): string {
	// A browser sends nothing for a list with no box ticked.
	$boxes = sprintf( '<input type="hidden" name="directory[%s][]" value="">', $key );
	foreach ( $choices as $choice => $label ) {
		$checked = checked( in_array( (string) $choice, $values, true ), true, false );
		$boxes  .= sprintf( '<label><input type="checkbox" name="directory[%s][]" value="%s"%s> %s</label>', $key, text_to_html( $choice ), $checked, text_to_html( $label ) );
	}
	return "<div class=\"directory-form__choices\">$boxes</div>";
}

function enqueue_form_style(): void {
	wp_enqueue_style( 'shopsync-directory-form', plugins_url( 'shop/form/form.css', PLUGIN_FILE ), array(), VERSION );
}
