<?php
/** The profile's Membership box in wp-admin: whose it is, and time granted by hand. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class MembershipBox extends Box {
	protected function id(): string {
		return 'directory-membership';
	}

	protected function title(): string {
		return __( 'Membership', 'shopsync-directory' );
	}

	public function show( \WP_Post $post ): void {
		printf( '<p><strong>%s</strong></p>', esc_html( membership_summary( $post->ID ) ) );
		parent::show( $post );
	}

	protected function inputs( int $profile_id ): array {
		$plain  = array( 'type' => 'text', 'help' => '', 'choices' => array(), 'required' => false );
		$grant  = get_post_meta( $profile_id, STAFF_GRANT_META, true );
		$inputs = array(
			'member' => array( 'label' => __( 'Member', 'shopsync-directory' ), 'type' => 'email', 'help' => __( 'The email of their account.', 'shopsync-directory' ), 'value' => member_email( $profile_id ) ),
		);
		if ( EXPIRED === get_post_status( $profile_id ) ) {
			$statuses          = array( 'publish' => __( 'Published', 'shopsync-directory' ), 'draft' => __( 'Draft', 'shopsync-directory' ), 'private' => __( 'Private', 'shopsync-directory' ) );
			$inputs['returns'] = array( 'label' => __( 'Status on renewal', 'shopsync-directory' ), 'type' => 'select', 'choices' => $statuses, 'value' => former_status( $profile_id ) );
			$inputs['returns'] = with_stored_choices( $inputs['returns'], $inputs['returns']['value'] );
		}
		$inputs['granted'] = array(
			'label' => __( 'Granted until', 'shopsync-directory' ),
			'help'  => __( 'A date as YYYY-MM-DD. Time that was paid for counts as well.', 'shopsync-directory' ),
			'value' => $grant ? wp_date( 'Y-m-d', $grant['until'] ) : '',
		);
		return array_map( fn( $input ) => $input + $plain, $inputs );
	}

	protected function store( int $profile_id, string $key, array $input, $value ): void {
		$error = '';
		if ( 'member' === $key ) {
			$error = $this->assign( $profile_id, $value );
		} elseif ( 'granted' === $key ) {
			$error = $this->grant( $profile_id, $value );
		} else {
			update_post_meta( $profile_id, FORMER_STATUS_META, $value );
		}
		if ( $error ) {
			$this->refuse( $input, $value, $error );
		}
	}

	/** Gives an error, or ''. */
	private function assign( int $profile_id, string $email ): string {
		$user_id = '' === $email ? 0 : (int) email_exists( $email );
		if ( '' !== $email && ! $user_id ) {
			return __( 'No account has this email.', 'shopsync-directory' );
		}
		if ( ! in_array( profile_of( $user_id ), array( 0, $profile_id ), true ) ) {
			return __( 'That account has another profile, perhaps in the trash.', 'shopsync-directory' );
		}
		update_post_meta( $profile_id, MEMBER_META, $user_id );
		if ( grants_of( $user_id ) || null !== membership_end( $profile_id ) ) {
			update_membership( $profile_id, 'staff' );
		}
		return '';
	}

	/** Gives an error, or ''. */
	private function grant( int $profile_id, string $day ): string {
		$until = date_create_immutable_from_format( 'Y-m-d H:i:s', "$day 23:59:59", wp_timezone() );
		if ( '' === $day ) {
			delete_post_meta( $profile_id, STAFF_GRANT_META );
		} elseif ( $until && $until->format( 'Y-m-d' ) === $day ) {
			update_post_meta( $profile_id, STAFF_GRANT_META, array( 'start' => time(), 'until' => min( FOREVER, $until->getTimestamp() ) ) );
		} else {
			return __( 'Enter a date such as 2030-12-31.', 'shopsync-directory' );
		}
		update_membership( $profile_id, 'staff' );
		return '';
	}
}
