<?php
/** What the profile's boxes in wp-admin share. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

abstract class Box {
	abstract protected function id(): string;

	abstract protected function title(): string;

	/** By key: a field as the definition describes it, with its `value`. */
	abstract protected function inputs( int $profile_id ): array;

	/** Stores a value that staff changed, and that passed its field's check. */
	abstract protected function store( int $profile_id, string $key, array $input, $value ): void;

	public function listen(): void {
		add_action( 'add_meta_boxes_' . PROFILE_TYPE, fn() => add_meta_box( $this->id(), esc_html( $this->title() ), array( $this, 'show' ), PROFILE_TYPE, 'normal' ) );
		add_action( 'save_post_' . PROFILE_TYPE, array( $this, 'save' ) );
	}

	public function show( \WP_Post $post ): void {
		enqueue_form_style();
		wp_nonce_field( $this->id() . $post->ID, $this->id() . '-nonce', false );
		echo '<div class="directory-form">';
		foreach ( $this->inputs( $post->ID ) as $key => $input ) {
			echo control_html( $key, $input, $input['value'] );
			printf( '<input type="hidden" name="directory_shown[%s]" value="%s">', esc_attr( $key ), esc_attr( self::digest( clean_value( $input, $input['value'] ) ) ) );
		}
		echo '</div>';
	}

	/** Only what was edited: the member may have published something newer while the screen was open. */
	public function save( int $profile_id ): void {
		$nonce = $_POST[ $this->id() . '-nonce' ] ?? null;
		if ( ! is_string( $nonce ) || ! wp_verify_nonce( $nonce, $this->id() . $profile_id ) || ! current_user_can( 'edit_post', $profile_id ) ) {
			return;
		}
		// Storing may save the post again.
		unset( $_POST[ $this->id() . '-nonce' ] );
		$typed = wp_unslash( (array) ( $_POST['directory'] ?? array() ) );
		foreach ( array_intersect_key( $this->inputs( $profile_id ), $typed ) as $key => $input ) {
			$value = clean_value( $input, $typed[ $key ] );
			if ( self::digest( $value ) === ( $_POST['directory_shown'][ $key ] ?? null ) ) {
				continue;
			}
			$error = value_error( $input, $value );
			if ( $error ) {
				$this->refuse( $input, $value, $error );
			} else {
				$this->store( $profile_id, $key, $input, $value );
			}
		}
	}

	protected function refuse( array $input, $value, string $error ): void {
		/* translators: 1: a field's label, 2: what was typed, 3: what is wrong with it */
		warn_staff( sprintf( __( '%1$s was not changed to "%2$s". %3$s', 'shopsync-directory' ), $input['label'], implode( ', ', (array) $value ), $error ) );
	}

	private static function digest( $value ): string {
		$values = (array) $value;
		sort( $values, SORT_STRING );
		return md5( wp_json_encode( $values ) );
	}
}
