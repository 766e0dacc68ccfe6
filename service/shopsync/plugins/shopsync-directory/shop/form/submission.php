<?php
/** Handles the form that a member sends. It needs nothing of WooCommerce. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** In the form's address, where it survives a body that PHP drops for its size. */
const FORM_PARAMETER = 'directory-form';
/** In the address after a redirect: which button was pressed. */
const DONE_PARAMETER = 'directory-done';

final class Submission {
	/** This request's, if it was refused. The page shows it again as it was typed. */
	public static $refused = null;

	public $draft;
	/** Messages by input, `photo`, or '' for the whole form. */
	public $errors = array();
	private $profile_id;
	private $typed;

	public static function handle_request(): void {
		if ( ! isset( $_GET[ FORM_PARAMETER ] ) || 'POST' !== $_SERVER['REQUEST_METHOD'] ) {
			return;
		}
		nocache_headers();
		$profile_id = profile_of( get_current_user_id() );
		if ( ! $profile_id || 'trash' === get_post_status( $profile_id ) || (string) $profile_id !== $_GET[ FORM_PARAMETER ] ) {
			$message = __( 'Nothing was saved. You can change only your own profile, while you are logged in. Log in from another tab, then go back and try again.', 'shopsync-directory' );
			wp_die( esc_html( $message ), '', array( 'response' => 403, 'back_link' => true ) );
		}
		$submission = new self( $profile_id, wp_unslash( $_POST ) );
		$status     = with_profile_lock( $profile_id, fn() => $submission->process() );
		if ( $submission->errors ) {
			self::$refused = $submission;
			status_header( $status );
			return;
		}
		wp_safe_redirect( add_query_arg( array( FORM_PARAMETER => false, DONE_PARAMETER => $submission->button() ) ), $status );
		exit;
	}

	private function __construct( int $profile_id, array $typed ) {
		$this->profile_id = $profile_id;
		$this->typed      = $typed;
	}

	private function button(): string {
		$button = $this->typed['directory_button'] ?? '';
		return in_array( $button, array( 'preview', 'publish', 'unpublish', 'discard' ), true ) ? $button : 'save';
	}

	/** Gives the answer's HTTP status. */
	private function process(): int {
		$this->draft = new Draft( $this->profile_id );
		$this->draft->take( is_array( $this->typed['directory'] ?? null ) ? $this->typed['directory'] : array() );
		if ( ! $this->typed && (int) ( $_SERVER['CONTENT_LENGTH'] ?? 0 ) > largest_photo() ) {
			$this->errors['photo'] = too_large_message();
			return 413;
		}
		if ( ! is_string( $this->typed['_wpnonce'] ?? null ) || ! wp_verify_nonce( $this->typed['_wpnonce'], nonce_action( $this->profile_id ) ) ) {
			$this->errors[''] = __( 'This page was open for too long, or came from elsewhere. Check it and send it again.', 'shopsync-directory' );
			return 403;
		}
		if ( 'discard' === $this->button() ) {
			$this->draft->discard();
			return 303;
		}
		if ( 'unpublish' === $this->button() && 'publish' === get_post_status( $this->profile_id ) ) {
			// At once, whatever else is wrong with the form.
			write_profile_post( array( 'ID' => $this->profile_id, 'post_status' => 'draft' ) );
		}
		$this->take_photo();
		$is_publishing = 'publish' === $this->button();
		$obstacle      = $is_publishing ? obstacle_to_publishing( $this->profile_id ) : '';
		$this->errors += array_filter( array( '' => $obstacle ) ) + $this->draft->errors( $is_publishing );
		if ( $this->errors ) {
			return $obstacle ? 403 : 422;
		}
		if ( $is_publishing ) {
			$this->draft->apply( 'publish' );
		} elseif ( 'draft' === get_post_status( $this->profile_id ) ) {
			$this->draft->apply( 'draft' );
		} else {
			$this->draft->save();
		}
		return 303;
	}

	private function take_photo(): void {
		if ( ! empty( $this->typed['directory_remove_photo'] ) ) {
			$this->draft->photo = 0;
		}
		try {
			$photo = receive_photo( $this->profile_id, $_FILES['directory_photo'] ?? array() );
		} catch ( BadPhoto $bad ) {
			$this->errors['photo'] = $bad->getMessage();
			return;
		}
		if ( $photo ) {
			$this->draft->photo = $photo;
			// A browser can't be made to send the file again, so it is kept even if the rest is refused.
			$stored        = new Draft( $this->profile_id );
			$stored->photo = $photo;
			$stored->save();
		}
	}
}

function nonce_action( int $profile_id ): string {
	return "shopsync-directory-profile-$profile_id";
}

/** Why the member can't publish now, or ''. */
function obstacle_to_publishing( int $profile_id ): string {
	if ( is_expired( $profile_id ) ) {
		return __( 'Your membership is not active, so your profile is hidden and cannot be published. You can still save a draft.', 'shopsync-directory' );
	}
	if ( ! in_array( get_post_status( $profile_id ), array( 'draft', 'publish' ), true ) ) {
		return __( 'Our staff have taken your profile out of the directory for now. You can still save a draft.', 'shopsync-directory' );
	}
	return '';
}

add_action( 'template_redirect', array( Submission::class, 'handle_request' ), 5 );
