<?php
/** The HTML of the member's form. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

function form_html( int $profile_id, Draft $draft, array $errors ): string {
	wp_enqueue_script( 'shopsync-directory-form', plugins_url( 'shop/form/form.js', PLUGIN_FILE ), array(), VERSION, true );
	$controls = '';
	foreach ( $draft->inputs as $key => $input ) {
		$controls .= control_html( $key, $input, $draft->values[ $key ], $errors[ $key ] ?? '' );
		if ( 'name' === $key ) {
			$controls .= photo_control_html( $draft->photo, $errors['photo'] ?? '' );
		}
	}
	return sprintf(
		'<form class="directory-form" method="post" enctype="multipart/form-data" action="%s"><input type="hidden" name="_wpnonce" value="%s">%s%s</form>',
		esc_url( add_query_arg( array( FORM_PARAMETER => $profile_id, DONE_PARAMETER => false ) ) ),
		esc_attr( wp_create_nonce( nonce_action( $profile_id ) ) ),
		$controls,
		buttons_html( $profile_id )
	);
}

function photo_control_html( int $photo_id, string $error ): string {
	$id = control_id( 'photo' );
	/* translators: %s: a size, such as 10 MB */
	$help    = sprintf( __( 'A JPEG, PNG or WebP image of up to %s.', 'shopsync-directory' ), size_format( largest_photo() ) );
	$current = wp_get_attachment_image( $photo_id ?: -1, 'thumbnail', false, array( 'alt' => __( 'Your photo', 'shopsync-directory' ) ) );
	if ( $current ) {
		$current = sprintf( '<div class="directory-form__photo">%s<label><input type="checkbox" name="directory_remove_photo" value="1"> %s</label></div>', $current, esc_html__( 'Remove it', 'shopsync-directory' ) );
	}
	$input = sprintf(
		'<input type="file" id="%s" name="directory_photo" accept="%s" data-largest="%d" data-too-large="%s"%s>',
		$id,
		implode( ',', array_keys( PHOTO_TYPES ) ),
		largest_photo(),
		esc_attr( too_large_message() ),
		note_attributes( $id, $help, $error )
	);
	return sprintf( '<div class="directory-form__field"><label for="%s">%s</label>%s%s%s</div>', $id, text_to_html( label( 'photo' ) ), notes_html( $id, $help, $error ), $current, $input );
}

/** The first is what the Enter key presses. */
function buttons_html( int $profile_id ): string {
	$buttons = array( 'save' => __( 'Save draft', 'shopsync-directory' ), 'preview' => __( 'Preview', 'shopsync-directory' ) );
	if ( ! obstacle_to_publishing( $profile_id ) ) {
		$buttons['publish'] = __( 'Publish', 'shopsync-directory' );
	}
	if ( get_post_meta( $profile_id, DRAFT_META, true ) ) {
		$buttons['discard'] = __( 'Discard draft', 'shopsync-directory' );
	}
	if ( 'publish' === get_post_status( $profile_id ) ) {
		$buttons['unpublish'] = __( 'Hide my profile', 'shopsync-directory' );
	}
	$html = '';
	foreach ( $buttons as $value => $text ) {
		$classes = in_array( $value, array( 'discard', 'unpublish' ), true ) ? 'directory-form__link' : 'button wp-element-button';
		$html   .= sprintf( '<button type="submit" class="%s" name="directory_button" value="%s">%s</button>', $classes, $value, esc_html( $text ) );
	}
	return "<div class=\"directory-form__buttons\">$html</div>";
}
