<?php
/**
 * Plugin Name: shopsync
 * Description: Tells shopsync which posts have changed, and clears this site's caches when shopsync has written to it.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 7.4
 *
 * Set in wp-config.php:
 *   SHOPSYNC_SECRET      signs both ways; without it the plugin does nothing
 *   SHOPSYNC_URL         shopsync's address, on a site that shopsync reads
 *   SHOPSYNC_POST_TYPES  an array, to limit the notices to those types
 */

namespace Shopsync;

defined( 'ABSPATH' ) || exit;

const IDS_A_NOTICE  = 10000;
const CLOCK_SECONDS = 300;

/** As Standard Webhooks has it. */
function signature( string $id, string $timestamp, string $body ): string {
	$key = 0 === strpos( SHOPSYNC_SECRET, 'whsec_' ) ? base64_decode( substr( SHOPSYNC_SECRET, 6 ) ) : SHOPSYNC_SECRET;
	return 'v1,' . base64_encode( hash_hmac( 'sha256', "$id.$timestamp.$body", $key, true ) );
}

final class Notices {
	public static $muted = false;
	private $posts       = array();
	private $terms       = array();

	public function listen(): void {
		// Every save, change of status and deletion cleans the post's cache.
		add_action( 'clean_post_cache', fn( $id, $post ) => $this->note_post( $post ), 10, 2 );
		add_action( 'set_object_terms', fn( $id ) => $this->note_post( get_post( $id ) ) );
		add_action( 'deleted_term_relationships', fn( $id ) => $this->note_post( get_post( $id ) ) );
		foreach ( array( 'added', 'updated', 'deleted' ) as $event ) {
			add_action( "{$event}_post_meta", array( $this, 'note_meta' ), 10, 3 );
		}
		add_action( 'edited_term', fn( $id, $link, $taxonomy ) => $this->note_term( $id, $taxonomy ), 10, 3 );
		add_action( 'pre_delete_term', array( $this, 'note_children' ), 10, 2 );
		// WooCommerce saves the parents of variations at shutdown too.
		add_action( 'shutdown', array( $this, 'send' ), PHP_INT_MAX );
	}

	public function note_meta( $meta_id, $post_id, $key ): void {
		if ( $post_id && '_edit_lock' !== $key ) {
			$this->note_post( get_post( $post_id ) );
		}
	}

	/** They are about to move up. The term's own posts are noted as they lose it. */
	public function note_children( $id, $taxonomy ): void {
		foreach ( get_term_children( $id, $taxonomy ) as $child ) {
			$this->note_term( $child, $taxonomy );
		}
	}

	private function note_term( $id, $taxonomy ): void {
		$this->terms[ $id ] = $taxonomy;
	}

	private function note_post( $post ): void {
		if ( $post && ! self::$muted && 'auto-draft' !== $post->post_status && $this->is_wanted( $post->post_type ) ) {
			$this->posts[ 'product_variation' === $post->post_type ? $post->post_parent : $post->ID ] = true;
		}
	}

	private function is_wanted( string $type ): bool {
		$type = 'product_variation' === $type ? 'product' : $type;
		if ( defined( 'SHOPSYNC_POST_TYPES' ) ) {
			return in_array( $type, (array) SHOPSYNC_POST_TYPES, true );
		}
		$is_internal = in_array( $type, array( 'revision', 'attachment', 'nav_menu_item', 'oembed_cache' ), true );
		return ! $is_internal && 0 !== strpos( $type, 'shop_' );
	}

	public function send(): void {
		if ( ! $this->posts && ! $this->terms ) {
			return;
		}
		$finish      = current( array_filter( array( 'fastcgi_finish_request', 'litespeed_finish_request' ), 'function_exists' ) );
		$nobody_waits = $finish || 'cli' === PHP_SAPI;
		if ( $finish ) {
			session_write_close();
			$finish();
		}
		foreach ( $this->terms as $id => $taxonomy ) {
			$found = get_objects_in_term( array_merge( array( $id ), (array) get_term_children( $id, $taxonomy ) ), $taxonomy );
			$this->posts += is_array( $found ) ? array_fill_keys( $found, true ) : array();
		}
		foreach ( array_chunk( array_filter( array_keys( $this->posts ) ), IDS_A_NOTICE ) as $ids ) {
			$this->post( wp_json_encode( array( 'ids' => $ids ) ), $nobody_waits );
		}
	}

	/** A lost notice costs only time: shopsync's next pull finds the change. */
	private function post( string $body, bool $nobody_waits ): void {
		$id    = 'msg_' . bin2hex( random_bytes( 16 ) );
		$now   = (string) time();
		$reply = wp_remote_post(
			rtrim( SHOPSYNC_URL, '/' ) . '/status-change',
			array(
				'body'        => $body,
				'blocking'    => $nobody_waits,
				'timeout'     => $nobody_waits ? 5 : 1,
				'redirection' => 0,
				'headers'     => array(
					'Content-Type'      => 'application/json',
					'webhook-id'        => $id,
					'webhook-timestamp' => $now,
					'webhook-signature' => signature( $id, $now, $body ),
				),
			)
		);
		if ( is_wp_error( $reply ) || ( $nobody_waits && 202 !== wp_remote_retrieve_response_code( $reply ) ) ) {
			$cause = is_wp_error( $reply ) ? $reply->get_error_message() : 'status ' . wp_remote_retrieve_response_code( $reply );
			error_log( "shopsync: a notice was not delivered: $cause" );
		}
	}
}

function is_signed( \WP_REST_Request $request ): bool {
	$timestamp = (string) $request->get_header( 'webhook-timestamp' );
	$expected  = signature( (string) $request->get_header( 'webhook-id' ), $timestamp, (string) $request->get_body() );
	return abs( time() - (int) $timestamp ) <= CLOCK_SECONDS
		&& hash_equals( $expected, (string) $request->get_header( 'webhook-signature' ) );
}

function purge( \WP_REST_Request $request ): array {
	$stale          = fn( $name ) => (array) ( $request->get_json_params()[ $name ] ?? array() );
	$posts          = array_map( 'intval', $stale( 'posts' ) );
	$terms          = array_map( 'intval', $stale( 'terms' ) );
	Notices::$muted = true;
	if ( $posts || $terms ) {
		// Everything is dropped before any hook runs, or a hook could cache one stale thing from another.
		wp_cache_delete_multiple( array_merge( $stale( 'options' ), array( 'alloptions', 'notoptions' ) ), 'options' );
		wp_cache_delete_multiple( $stale( 'transients' ), 'transient' );
		foreach ( array( 'terms' => $terms, 'term_meta' => $terms, 'posts' => $posts, 'post_meta' => $posts ) as $group => $ids ) {
			wp_cache_delete_multiple( $ids, $group );
		}
		foreach ( array_unique( array_merge( array_keys( get_taxonomies() ), $stale( 'taxonomies' ) ) ) as $taxonomy ) {
			wp_cache_delete_multiple( $posts, "{$taxonomy}_relationships" );
		}
		wp_cache_set_terms_last_changed();
		wp_cache_set_posts_last_changed();
		purge_terms( $terms );
		purge_posts( $posts, array_flip( $stale( 'unpublished' ) ) );
		do_action( 'shopsync_purged', $posts, $terms );
	}
	return array( 'purged' => count( $posts ) + count( $terms ) );
}

function purge_terms( array $ids ): void {
	$by_taxonomy = array();
	foreach ( $ids as $id ) {
		if ( ( $term = get_term( $id ) ) instanceof \WP_Term ) {
			$by_taxonomy[ $term->taxonomy ][] = $id;
		}
	}
	foreach ( $by_taxonomy as $taxonomy => $term_ids ) {
		clean_term_cache( $term_ids, $taxonomy );
	}
	if ( $ids && class_exists( 'WC_Cache_Helper' ) ) {
		\WC_Cache_Helper::invalidate_cache_group( 'product_cat' );
	}
}

function purge_posts( array $ids, array $unpublished ): void {
	_prime_post_caches( $ids, false, false );
	$posts    = array_filter( array_map( 'get_post', $ids ) );
	$products = array_filter( $posts, fn( $post ) => in_array( $post->post_type, array( 'product', 'product_variation' ), true ) );
	if ( $products && function_exists( 'wc_delete_product_transients' ) ) {
		purge_products( wp_list_pluck( $products, 'ID' ) );
	}
	foreach ( array_unique( wp_list_pluck( $posts, 'post_type' ) ) as $type ) {
		wp_cache_delete( _count_posts_cache_key( $type ), 'counts' );
	}
	foreach ( $posts as $post ) {
		clean_post_cache( $post );
		// What page caches listen to. Not save_post, whose listeners expect a form and may write.
		do_action( 'edit_post', $post->ID, $post );
		do_action( 'litespeed_purge_post', $post->ID );
		do_action( 'w3tc_flush_post', $post->ID, true, null );
		if ( isset( $unpublished[ $post->ID ] ) && 'publish' !== $post->post_status ) {
			do_action( 'transition_post_status', $post->post_status, 'publish', $post );
		}
	}
}

function purge_products( array $ids ): void {
	foreach ( array( 'product_children', 'var_prices', 'related', 'child_has_weight', 'child_has_dimensions' ) as $name ) {
		wp_cache_delete_multiple( array_map( fn( $id ) => "wc_{$name}_$id", $ids ), 'transient' );
	}
	foreach ( $ids as $id ) {
		\WC_Cache_Helper::invalidate_cache_group( "product_$id" );
		\WC_Cache_Helper::invalidate_cache_group( "object_$id" );
		wp_cache_delete( 'lookup_table', "object_$id" );
	}
	\WC_Cache_Helper::invalidate_cache_group( 'woocommerce-attributes' );
	\WC_Cache_Helper::get_transient_version( 'product_query', true );
	wc_delete_product_transients();
}

if ( defined( 'SHOPSYNC_SECRET' ) && '' !== (string) SHOPSYNC_SECRET ) {
	if ( defined( 'SHOPSYNC_URL' ) ) {
		( new Notices() )->listen();
	}
	// A duplicate is the site's own product.
	add_filter( 'woocommerce_duplicate_product_exclude_meta', fn( $left_out, $keys ) => array_merge( $left_out, preg_grep( '/^_shopsync_/', $keys ) ), 10, 2 );
	add_action(
		'rest_api_init',
		fn() => register_rest_route(
			'shopsync/v1',
			'/purge',
			array(
				'methods'             => 'POST',
				'callback'            => __NAMESPACE__ . '\purge',
				'permission_callback' => __NAMESPACE__ . '\is_signed',
			)
		)
	);
}
