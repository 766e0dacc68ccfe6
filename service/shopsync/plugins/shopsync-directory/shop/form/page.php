<?php
/** The member's page: where their profile stands, its preview and the form. My Account and a shortcode both show it. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

function member_page_html(): string {
	enqueue_form_style();
	return '<div class="directory-member">' . ( is_user_logged_in() ? own_profile_html( get_current_user_id() ) : wp_login_form( array( 'echo' => false ) ) ) . '</div>';
}

function own_profile_html( int $user_id ): string {
	$profile_id = profile_of( $user_id );
	if ( ! $profile_id || is_expired( $profile_id ) ) {
		// Finds what was paid before the plugin came, or in a request that was killed.
		do_action( 'shopsync_directory_recheck', $user_id );
		$profile_id = profile_of( $user_id );
	}
	if ( $profile_id ? 'trash' === get_post_status( $profile_id ) : end_of( grants_of( $user_id ) ) > time() ) {
		return paragraph_html( __( 'Your profile was removed. Please contact us to have it back.', 'shopsync-directory' ) );
	}
	if ( ! $profile_id ) {
		return paragraph_html( __( 'You get a profile once a membership is paid for.', 'shopsync-directory' ) ) . apply_filters( 'shopsync_directory_membership_links', '' );
	}
	$refused = Submission::$refused;
	$draft   = $refused ? $refused->draft : new Draft( $profile_id );
	$done    = sanitize_key( $_GET[ DONE_PARAMETER ] ?? '' );
	return ( $refused ? errors_html( $refused ) : done_html( $done ) )
		. standing_html( $profile_id )
		. ( 'preview' === $done ? preview_html( $draft ) : '' )
		. form_html( $profile_id, $draft, $refused ? $refused->errors : array() );
}

function paragraph_html( string $text ): string {
	return '<p>' . esc_html( $text ) . '</p>';
}

function done_html( string $button ): string {
	$messages = array(
		'save'      => __( 'Your draft is saved.', 'shopsync-directory' ),
		'preview'   => __( 'Your draft is saved. Below is how it would look.', 'shopsync-directory' ),
		'publish'   => __( 'Your profile is published.', 'shopsync-directory' ),
		'unpublish' => __( 'Your profile is hidden.', 'shopsync-directory' ),
		'discard'   => __( 'Your draft is discarded.', 'shopsync-directory' ),
	);
	return isset( $messages[ $button ] ) ? '<div class="directory-member__notice" role="status">' . paragraph_html( $messages[ $button ] ) . '</div>' : '';
}

function errors_html( Submission $refused ): string {
	$items = '';
	foreach ( $refused->errors as $key => $error ) {
		$label  = 'photo' === $key ? label( 'photo' ) : $refused->draft->inputs[ $key ]['label'] ?? '';
		$link   = $label ? sprintf( '<a href="#%s">%s</a>: ', control_id( $key ), text_to_html( $label ) ) : '';
		$items .= '<li>' . $link . esc_html( $error ) . '</li>';
	}
	$heading = paragraph_html( __( 'Your changes are not saved yet.', 'shopsync-directory' ) );
	return "<div class=\"directory-member__notice directory-member__notice--error\" role=\"alert\">$heading<ul>$items</ul></div>";
}

function standing_html( int $profile_id ): string {
	$sentences = array( obstacle_to_publishing( $profile_id ) ?: visibility_sentence( $profile_id ) );
	$end       = membership_end( $profile_id );
	if ( is_expired( $profile_id ) && 'publish' === former_status( $profile_id ) ) {
		$sentences[] = __( 'It returns to the directory when you renew.', 'shopsync-directory' );
	} elseif ( $end > time() && FOREVER !== $end ) {
		/* translators: %s: a date */
		$sentences[] = sprintf( __( 'Your membership runs until %s.', 'shopsync-directory' ), wp_date( get_option( 'date_format' ), $end ) );
	}
	return paragraph_html( implode( ' ', $sentences ) ) . ( is_expired( $profile_id ) ? apply_filters( 'shopsync_directory_membership_links', '' ) : '' );
}

function visibility_sentence( int $profile_id ): string {
	if ( 'publish' !== get_post_status( $profile_id ) ) {
		return __( 'Your profile is a draft. Visitors will see it once you publish it.', 'shopsync-directory' );
	}
	if ( get_post_meta( $profile_id, DRAFT_META, true ) ) {
		return __( 'Your profile is in the directory. Visitors will not see the changes below until you publish them.', 'shopsync-directory' );
	}
	return __( 'Your profile is in the directory.', 'shopsync-directory' );
}

function preview_html( Draft $draft ): string {
	return sprintf( '<section class="directory-member__preview" aria-label="%s">%s</section>', esc_attr__( 'Preview', 'shopsync-directory' ), profile_html( $draft->preview() ) );
}

add_shortcode( 'shopsync_profile_form', __NAMESPACE__ . '\member_page_html' );
