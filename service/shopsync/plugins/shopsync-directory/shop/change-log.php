<?php
/** Logs every change to a profile, whoever makes it. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class ChangeLog {
	/** By profile ID, the names of what this request has changed, as keys. */
	private $changed = array();

	public function listen(): void {
		add_action( 'transition_post_status', array( $this, 'log_status' ), 10, 3 );
		add_action( 'deleted_post', array( $this, 'log_deletion' ), 10, 2 );
		add_action( 'post_updated', array( $this, 'note_columns' ), 10, 3 );
		foreach ( array( 'added', 'updated', 'deleted' ) as $event ) {
			add_action( "{$event}_post_meta", array( $this, 'note_meta' ), 10, 3 );
		}
		foreach ( array( 'added_term_relationship', 'deleted_term_relationships' ) as $hook ) {
			add_action( $hook, fn( $id, $links, $taxonomy ) => $this->note( $id, isset( definition()['taxonomies'][ $taxonomy ] ) ? $taxonomy : '' ), 10, 3 );
		}
		add_action( 'shutdown', array( $this, 'log_changes' ) );
	}

	public function log_status( $new_status, $old_status, $post ): void {
		if ( PROFILE_TYPE === $post->post_type && $new_status !== $old_status && 'auto-draft' !== $new_status ) {
			$event = in_array( $old_status, array( 'new', 'auto-draft' ), true ) ? 'profile.created' : 'profile.status_changed';
			log_change( $event, $post->ID, array( 'from' => $old_status, 'to' => $new_status, 'user' => get_current_user_id() ) );
		}
	}

	public function log_deletion( $id, $post ): void {
		if ( PROFILE_TYPE === $post->post_type && 'auto-draft' !== $post->post_status ) {
			unset( $this->changed[ $id ] );
			log_change( 'profile.deleted', $id, array( 'user' => get_current_user_id() ) );
		}
	}

	public function note_columns( $id, $after, $before ): void {
		foreach ( array( 'post_title' => 'name', 'post_content' => 'about', 'post_name' => 'slug' ) as $column => $name ) {
			if ( $after->$column !== $before->$column ) {
				$this->note( $id, $name );
			}
		}
	}

	public function note_meta( $meta_id, $id, $key ): void {
		if ( $id && PROFILE_TYPE === get_post_type( $id ) ) {
			$ours = array( '_thumbnail_id' => 'photo', MEMBER_META => 'member', DRAFT_META => 'draft' );
			$this->note( $id, isset( definition()['fields'][ $key ] ) ? $key : $ours[ $key ] ?? '' );
		}
	}

	private function note( $id, string $name ): void {
		if ( $name && PROFILE_TYPE === get_post_type( $id ) ) {
			$this->changed[ $id ][ $name ] = true;
		}
	}

	public function log_changes(): void {
		foreach ( $this->changed as $id => $names ) {
			log_change( 'profile.changed', $id, array( 'changed' => array_keys( $names ), 'user' => get_current_user_id() ) );
		}
		$this->changed = array();
	}
}

( new ChangeLog() )->listen();
