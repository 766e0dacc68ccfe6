<?php
/** Logs each change to a profile, and empties the page caches after it. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/**
 * Collects a request's changes, whether shopsync wrote them by SQL or WordPress saved them, and acts once at its end.
 *
 * A page cache drops only the pages that it knows a post to be on, and any page may hold the directory's block.
 */
final class Changes {
	/** The IDs of the profiles that changed, as keys. */
	private $profiles        = array();
	private $are_pages_stale = false;

	public function listen(): void {
		add_action( 'shopsync_purged', array( $this, 'note_posts' ) );
		add_action( 'shopsync_erased', array( $this, 'note_erasure' ), 10, 3 );
		add_action( 'save_post', array( $this, 'note_posts' ) );
		add_action( 'before_delete_post', array( $this, 'note_deletion' ), 10, 2 );
		add_action( 'edited_term', array( $this, 'note_term' ), 10, 3 );
		add_action( 'delete_term', array( $this, 'note_term' ), 10, 3 );
		// Before WordPress sends the reply, and before the caches that put off their work until shutdown.
		add_action( 'shutdown', array( $this, 'finish' ), 0 );
	}

	/** Takes one ID or several. */
	public function note_posts( $ids ): void {
		foreach ( (array) $ids as $id ) {
			$type = get_post_type( $id );
			if ( PROFILE_TYPE === $type ) {
				$this->profiles[ $id ] = true;
			}
			if ( PROFILE_TYPE === $type || DEFINITION_TYPE === $type ) {
				$this->are_pages_stale = true;
			}
		}
	}

	public function note_term( $id, $link, $taxonomy ): void {
		if ( is_object_in_taxonomy( PROFILE_TYPE, $taxonomy ) ) {
			$this->are_pages_stale = true;
		}
	}

	public function note_deletion( $id, \WP_Post $post ): void {
		if ( PROFILE_TYPE === $post->post_type ) {
			$this->are_pages_stale = true;
			if ( $original = Original::of( $id ) ) {
				log_change( 'profile.erased', $original->id, array( 'post_id' => $id ) );
			}
		}
	}

	/** The post is gone by now, so only its collection tells whether it was a profile. */
	public function note_erasure( $id, $collection, $shop_id ): void {
		if ( in_array( MirrorNote::post_type_of( $collection ), array( PROFILE_TYPE, null ), true ) ) {
			$this->are_pages_stale = true;
			log_change( 'profile.erased', (int) $shop_id, array( 'post_id' => (int) $id ) );
		}
	}

	public function finish(): void {
		$ids = array_keys( $this->profiles );
		_prime_post_caches( $ids, false );
		update_postmeta_cache( $ids );
		foreach ( $ids as $id ) {
			if ( $original = Original::of( $id ) ) {
				log_change( 'profile.mirrored', $original->id, array( 'post_id' => $id, 'status' => get_post_status( $id ) ) );
			}
		}
		if ( $this->are_pages_stale ) {
			if ( function_exists( 'Shopsync\empty_page_caches' ) ) {
				\Shopsync\empty_page_caches( array(), true );
			}
			do_action( 'shopsync_directory_changed' );
		}
	}
}

( new Changes() )->listen();
