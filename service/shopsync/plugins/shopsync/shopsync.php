<?php
/**
 * Plugin Name: shopsync
 * Description: Tells shopsync which posts have changed, clears this site's caches when shopsync has written to it, lets it mirror posts through REST, lets Polylang's translations share a SKU, and shows source prices and costs on the product screen.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 7.4
 *
 * Set in wp-config.php:
 *   SHOPSYNC_SECRET        signs both ways; without it there are no notices of posts and no purges
 *   SHOPSYNC_URL           shopsync's address, on a site that shopsync reads
 *   SHOPSYNC_SALES_URL     where a mirror tells of its orders: shopsync's address, /sales/ and the mirror's name
 *   SHOPSYNC_POST_TYPES    an array, to limit the notices to those types
 *   SHOPSYNC_TRANSLATED    an array of post types and taxonomies for Polylang to translate, besides those in its settings
 *   SHOPSYNC_PRICE_FIELDS  true to show what prices are made from on the product screen, or an array of labels by meta key
 */

namespace Shopsync;

defined( 'ABSPATH' ) || exit;

const IDS_A_NOTICE  = 10000;
const CLOCK_SECONDS = 300;

/** As Standard Webhooks has it. */
function signature( string $id, string $timestamp, string $body, string $secret ): string {
	$key = 0 === strpos( $secret, 'whsec_' ) ? base64_decode( substr( $secret, 6 ) ) : $secret;
	return 'v1,' . base64_encode( hash_hmac( 'sha256', "$id.$timestamp.$body", $key, true ) );
}

final class Notices {
	public static $muted = false;
	private $posts       = array();
	private $terms       = array();

	public function listen(): void {
		// Every save, change of status and deletion cleans the post's cache.
		add_action( 'clean_post_cache', fn( $id, $post ) => $this->note_post( $post ), 10, 2 );
		add_action( 'transition_post_status', array( $this, 'note_translations' ), 10, 3 );
		add_action( 'pll_save_term', fn( $id, $taxonomy, $translations ) => $this->terms += array_fill_keys( $translations, $taxonomy ), 10, 3 );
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

	/** A record names only those of its translations that are public. */
	public function note_translations( $new_status, $old_status, $post ): void {
		if ( $new_status !== $old_status && function_exists( 'pll_get_post_translations' ) ) {
			foreach ( pll_get_post_translations( $post->ID ) as $id ) {
				$this->note_post( get_post( $id ) );
			}
		}
	}

	/** They are about to move up. The term's own posts are noted as they lose it. */
	public function note_children( $id, $taxonomy ): void {
		foreach ( get_term_children( $id, $taxonomy ) as $child ) {
			$this->note_term( $child, $taxonomy );
		}
	}

	private function note_term( $id, $taxonomy ): void {
		// What Polylang links to these is terms, whose IDs would be taken for those of posts.
		if ( ! in_array( $taxonomy, array( 'term_language', 'term_translations' ), true ) ) {
			$this->terms[ $id ] = $taxonomy;
		}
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
		$nobody_waits = finish_request();
		foreach ( $this->terms as $id => $taxonomy ) {
			$found = get_objects_in_term( array_merge( array( $id ), (array) get_term_children( $id, $taxonomy ) ), $taxonomy );
			$this->posts += is_array( $found ) ? array_fill_keys( $found, true ) : array();
		}
		send_notices( rtrim( SHOPSYNC_URL, '/' ) . '/status-change', SHOPSYNC_SECRET, array_keys( $this->posts ), $nobody_waits );
	}
}

/** Tells of the orders that have moved a stock, so that shopsync books them on the shop. */
final class SalesNotices {
	private $orders = array();

	public function listen(): void {
		foreach ( array( 'added', 'updated', 'deleted' ) as $event ) {
			add_action( "{$event}_order_item_meta", array( $this, 'note_line' ), 10, 3 );
		}
		add_action( 'woocommerce_before_delete_order_item', fn( $id ) => $this->note_line( 0, $id, '_reduced_stock' ) );
		// An import subtracts the orders that are still open.
		add_action( 'woocommerce_order_status_completed', fn( $id ) => $this->orders[ $id ] = true );
		add_action( 'shutdown', array( $this, 'send' ), PHP_INT_MAX );
	}

	public function note_line( $meta_id, $item_id, $key ): void {
		if ( '_reduced_stock' === $key ) {
			$this->orders[ wc_get_order_id_by_order_item_id( $item_id ) ] = true;
		}
	}

	public function send(): void {
		if ( ! $this->orders ) {
			return;
		}
		foreach ( self::secrets_by_url() as $url => $secret ) {
			send_notices( $url, $secret, array_keys( $this->orders ), finish_request() );
		}
	}

	/** Who is to be told: the shopsync in wp-config.php, or else those that `shopsync connect` has put in the option. */
	private static function secrets_by_url(): array {
		if ( defined( 'SHOPSYNC_SALES_URL' ) && defined( 'SHOPSYNC_SECRET' ) && '' !== (string) SHOPSYNC_SECRET ) {
			return array( SHOPSYNC_SALES_URL => SHOPSYNC_SECRET );
		}
		$listeners = (array) json_decode( (string) get_option( 'shopsync_sales' ), true );
		// A shop manager can set the option, so it may name only an address that a webhook may have.
		$is_sound = fn( $one ) => is_string( $one['secret'] ?? null ) && is_string( $one['url'] ?? null ) && wp_http_validate_url( $one['url'] );
		return array_column( array_filter( $listeners, $is_sound ), 'secret', 'url' );
	}
}

/** Lets the visitor go, if the server can. Returns whether nobody waits for this process any more. */
function finish_request(): bool {
	$finish = current( array_filter( array( 'fastcgi_finish_request', 'litespeed_finish_request' ), 'function_exists' ) );
	if ( $finish ) {
		session_write_close();
		$finish();
	}
	return $finish || 'cli' === PHP_SAPI;
}

/** A lost notice costs only time: shopsync's next pull finds the change. */
function send_notices( string $url, string $secret, array $ids, bool $nobody_waits ): void {
	foreach ( array_chunk( array_filter( $ids ), IDS_A_NOTICE ) as $some ) {
		$body  = wp_json_encode( array( 'ids' => $some ) );
		$id    = 'msg_' . bin2hex( random_bytes( 16 ) );
		$now   = (string) time();
		$reply = wp_remote_post(
			$url,
			array(
				'body'        => $body,
				'timeout'     => $nobody_waits ? 5 : 1,
				'redirection' => 0,
				'headers'     => array(
					'Content-Type'      => 'application/json',
					'webhook-id'        => $id,
					'webhook-timestamp' => $now,
					'webhook-signature' => signature( $id, $now, $body, $secret ),
				),
			)
		);
		if ( is_wp_error( $reply ) || 202 !== wp_remote_retrieve_response_code( $reply ) ) {
			$cause = is_wp_error( $reply ) ? $reply->get_error_message() : 'status ' . wp_remote_retrieve_response_code( $reply );
			error_log( "shopsync: a notice was not delivered: $cause" );
		}
	}
}

function is_signed( \WP_REST_Request $request ): bool {
	$timestamp = (string) $request->get_header( 'webhook-timestamp' );
	$expected  = signature( (string) $request->get_header( 'webhook-id' ), $timestamp, (string) $request->get_body(), SHOPSYNC_SECRET );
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
		foreach ( array( 'term_language', 'term_translations' ) as $taxonomy ) {
			wp_cache_delete_multiple( $terms, "{$taxonomy}_relationships" );
		}
		if ( function_exists( 'PLL' ) && in_array( 'pll_languages_list', $stale( 'transients' ), true ) ) {
			PLL()->model->clean_languages_cache();
		}
		wp_cache_set_terms_last_changed();
		wp_cache_set_posts_last_changed();
		purge_terms( $terms );
		purge_posts( $posts, array_flip( $stale( 'unpublished' ) ) );
		// Page caches pass over a post that is not published, and know only the address and terms that it has now.
		$left_types = array_map( 'get_post_type', array_merge( $stale( 'unpublished' ), $stale( 'moved' ) ) );
		$every_page = $stale( 'renamed' ) || array_diff( $left_types, array( 'product_variation' ) );
		empty_page_caches( $posts, $every_page );
		foreach ( $stale( 'erased' ) as list( $post_id, $collection, $shop_id ) ) {
			do_action( 'shopsync_erased', $post_id, $collection, $shop_id );
		}
		do_action( 'shopsync_purged', $posts, $terms, $every_page );
	}
	$receipt = array( 'purged' => count( $posts ) + count( $terms ) );
	return $stale( 'describe' ) ? $receipt + array( 'registered' => registered() ) : $receipt;
}

/** What the site's code knows. A mirror's posts of any other kind can't work. */
function registered(): array {
	$product_types = array();
	if ( function_exists( 'wc_get_product_types' ) ) {
		// An extension may offer its type only in wp-admin, but must give it a class everywhere.
		$has_class     = fn( $type ) => 'WC_Product_Simple' !== \WC_Product_Factory::get_product_classname( 0, $type );
		$in_use        = wp_list_pluck( get_terms( array( 'taxonomy' => 'product_type', 'hide_empty' => false ) ), 'slug' );
		$product_types = array_merge( array_keys( wc_get_product_types() ), array_filter( $in_use, $has_class ) );
	}
	return array(
		'post_types'     => array_keys( get_post_types() ),
		'taxonomies'     => array_keys( get_taxonomies() ),
		'product_types'  => array_values( array_unique( $product_types ) ),
		'directory_role' => function_exists( 'Shopsync\Directory\role' ) ? Directory\role() : '',
	);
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
		// It fires the hook of that name, and also has the queued pages dropped at shutdown.
		call_if_installed( 'w3tc_flush_post', $post->ID, true );
		do_action( 'wpfc_clear_post_cache_by_id', false, $post->ID );
		call_if_installed( 'Cache_Enabler::clear_post_cache', $post->ID );
		if ( isset( $unpublished[ $post->ID ] ) && 'publish' !== $post->post_status ) {
			do_action( 'transition_post_status', $post->post_status, 'publish', $post );
		}
	}
}

function call_if_installed( string $name, ...$arguments ): void {
	if ( is_callable( $name ) ) {
		$name( ...$arguments );
	}
}

function empty_page_caches( array $ids, bool $every_page ): void {
	// These hear none of the hooks for a changed post.
	$always = array(
		array( 'do_action', 'breeze_clear_all_cache' ),
		array( 'do_action', 'rt_nginx_helper_purge_all' ),
		array( 'sg_cachepress_purge_cache' ),
	);
	$others = array(
		array( 'do_action', 'litespeed_purge', '*' ),
		array( 'do_action', 'wpfc_clear_all_cache' ),
		array( 'Cache_Enabler::clear_site_cache' ),
		array( 'comet_cache::clear' ),
		array( 'rocket_clean_domain' ),
		array( 'VarnishPurger::purge_url', home_url( '/?vhp-regex' ) ),
		array( 'w3tc_flush_posts' ),
		array( 'wp_cache_clear_cache', is_multisite() ? get_current_blog_id() : 0 ),
	);
	foreach ( array_merge( $ids || $every_page ? $always : array(), $every_page ? $others : array() ) as $call ) {
		call_if_installed( ...$call );
	}
	// Cloudflare's plugin picks its hooks before ours is loaded, so it is called by the global that it leaves.
	if ( ( $ids || $every_page ) && isset( $GLOBALS['cloudflareHooks'] ) ) {
		$purge = array( $GLOBALS['cloudflareHooks'], $every_page ? 'purgeCacheEverything' : 'purgeCacheByRelevantURLs' );
		if ( is_callable( $purge ) ) {
			$purge( $ids );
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

/** Translations may share a SKU and a GTIN. Through REST, the field `shopsync` carries languages. */
final class Languages {
	private const CODE = '_shopsync_code';
	private const CODES = array( 'sku', 'global_unique_id' );
	/** Of the product that a REST request is saving, which may have no ID yet. */
	private $saving = null;
	/** By term ID, the descriptions of the terms that are being saved, as they were before. */
	private $descriptions = array();

	public function listen(): void {
		add_filter( 'wc_product_has_unique_sku', fn( $found, $id, $code ) => $found && $this->is_taken( 'sku', $code, $id ), 10, 3 );
		add_filter( 'wc_product_has_global_unique_id', fn( $found, $id, $code ) => $found && $this->is_taken( 'global_unique_id', $code, $id ), 10, 3 );
		// WooCommerce's own lock on a new SKU knows nothing of languages.
		add_filter( 'wc_product_pre_lock_on_sku', fn( $locked ) => $this->saving ? true : $locked );
		// Before Polylang gives it the default language, and translates its terms to match.
		add_action( 'save_post_product', fn( $id ) => $this->saving && self::model( 'post' )->set_language( $id, $this->saving ) );
		add_action( 'rest_api_init', array( $this, 'extend_wordpress_api' ) );
		add_action( 'rest_api_init', array( $this, 'extend_woocommerce_api' ) );
		add_action( 'wp_loaded', array( $this, 'note_what_is_translated' ) );
		if ( defined( 'SHOPSYNC_TRANSLATED' ) ) {
			$named = fn( $exists ) => array_filter( array_combine( SHOPSYNC_TRANSLATED, SHOPSYNC_TRANSLATED ), $exists );
			$is_taxonomy = fn( $name ) => preg_match( '/^(pa|product)_(?!variation$)/', $name ) || taxonomy_exists( $name );
			add_filter( 'pll_get_post_types', fn( $types ) => $types + $named( fn( $name ) => ! $is_taxonomy( $name ) ) );
			add_filter( 'pll_get_taxonomies', fn( $taxonomies ) => $taxonomies + $named( $is_taxonomy ) );
		}
	}

	private static function model( string $kind ) {
		return function_exists( 'PLL' ) && PLL() ? PLL()->model->$kind : null;
	}

	private static function language_of( string $kind, int $id ): string {
		$language = self::model( $kind ) ? self::model( $kind )->get_language( $id ) : null;
		return $language ? $language->slug : '';
	}

	private function is_taken( string $column, string $code, int $id ): bool {
		global $wpdb;
		$language_of = fn( $id ) => self::language_of( 'post', 'product_variation' === get_post_type( $id ) ? wp_get_post_parent_id( $id ) : $id );
		$language    = $this->saving ?? ( $id ? $language_of( $id ) : '' );
		$holders     = $wpdb->get_col(
			$wpdb->prepare(
				"SELECT ID FROM $wpdb->wc_product_meta_lookup JOIN $wpdb->posts ON ID = product_id
				WHERE `$column` = %s AND ID <> %d AND post_status <> 'trash'",
				$code,
				$id
			)
		);
		return ! $language || in_array( $language, array_map( $language_of, $holders ), true );
	}

	/** For shopsync to read in the database. Polylang's own option lacks what PHP code has it translate. */
	public function note_what_is_translated(): void {
		if ( self::model( 'post' ) ) {
			$translated = array(
				'post_types' => array_values( PLL()->model->get_translated_post_types( false ) ),
				'taxonomies' => array_values( PLL()->model->get_translated_taxonomies( false ) ),
			);
			update_option( 'shopsync_translated', $translated, true );
		}
	}

	/** Anyone may call WordPress's routes, but only an editor gets the edit context. */
	private static function for_editors( callable $describe ): callable {
		return fn( $response, $item, $request ) => 'edit' === $request['context'] ? $describe( $response, $item ) : $response;
	}

	public function extend_wordpress_api(): void {
		if ( ! self::model( 'post' ) ) {
			return;
		}
		foreach ( get_post_types( array( 'show_in_rest' => true ) ) as $type ) {
			add_filter( "rest_prepare_$type", self::for_editors( array( $this, 'describe_post' ) ), 10, 3 );
		}
		foreach ( get_taxonomies( array( 'show_in_rest' => true ) ) as $taxonomy ) {
			add_filter( "rest_prepare_$taxonomy", self::for_editors( array( $this, 'describe_term' ) ), 10, 3 );
		}
	}

	public function extend_woocommerce_api(): void {
		if ( ! function_exists( 'WC' ) ) {
			return;
		}
		// WooCommerce takes its keys for routes that begin with wc-.
		register_rest_route(
			'wc-shopsync/v1',
			'/site',
			array(
				'callback'            => array( $this, 'describe_site' ),
				'permission_callback' => fn() => current_user_can( 'edit_products' ),
			)
		);
		foreach ( array( 'product', 'product_variation' ) as $type ) {
			add_filter( "woocommerce_rest_pre_insert_{$type}_object", array( $this, 'before_saving' ), 10, 2 );
			add_action( "woocommerce_rest_insert_{$type}_object", array( $this, 'after_saving' ), 10, 2 );
		}
		add_filter( 'woocommerce_rest_prepare_product_object', array( $this, 'describe_product' ), 10, 2 );
		add_action( 'edit_terms', array( $this, 'note_description' ) );
		foreach ( get_object_taxonomies( 'product' ) as $taxonomy ) {
			add_action( "woocommerce_rest_insert_$taxonomy", array( $this, 'save_term' ), 10, 2 );
			add_filter( "woocommerce_rest_prepare_$taxonomy", array( $this, 'describe_term' ), 10, 2 );
			// A taxonomy that is not WooCommerce's own has only WordPress's routes.
			add_action( "rest_insert_$taxonomy", fn( $term, $request ) => isset( $request['shopsync'] ) && $this->save_term( $term, $request ), 10, 2 );
			add_filter( "rest_prepare_$taxonomy", self::for_editors( array( $this, 'describe_term' ) ), 10, 3 );
		}
	}

	public function describe_site(): array {
		$has_polylang = self::model( 'post' ) && pll_languages_list();
		return array(
			'timezone_string'     => get_option( 'timezone_string' ),
			'gmt_offset'          => get_option( 'gmt_offset' ),
			'default_product_cat' => get_option( 'default_product_cat' ),
			'WPLANG'              => get_option( 'WPLANG', '' ),
			'takes_terms'         => true,
			'moves_stock'         => true,
			'languages'           => $has_polylang ? pll_languages_list() : array(),
			'default_lang'        => $has_polylang ? pll_default_language() : '',
			'taxonomies'          => $has_polylang ? array_values( PLL()->model->get_translated_taxonomies( false ) ) : array(),
		);
	}

	private static function describe( string $kind, int $id ): array {
		$language = self::language_of( $kind, $id );
		return array(
			'language'     => $language,
			'translations' => (object) ( $language ? self::model( $kind )->get_translations( $id ) : array() ),
		);
	}

	public function describe_post( $response, $post ) {
		$ours = $post instanceof \WP_Post ? self::describe( 'post', $post->ID ) : null;
		if ( $ours && $ours['language'] ) {
			$is_public = fn( $id ) => $id !== $post->ID && 'publish' === get_post_status( $id ) && '' === get_post( $id )->post_password;

			$ours['locale']              = pll_get_post_language( $post->ID, 'locale' );
			$ours['public_translations'] = (object) array_filter( (array) $ours['translations'], $is_public );
			$response->data['shopsync']  = $ours;
		}
		return $response;
	}

	public function describe_product( $response, $product ) {
		$response = $this->describe_post( $response, get_post( $product->get_id() ) );
		if ( isset( $response->data['shopsync'] ) ) {
			$global = array_filter( $product->get_attributes(), fn( $one ) => $one instanceof \WC_Product_Attribute && $one->is_taxonomy() );

			$response->data['shopsync']['options'] = (object) array_column( array_map( fn( $one ) => array( $one->get_name(), $one->get_options() ), $global ), 1, 0 );
		}
		return $response;
	}

	public function describe_term( $response, $term ) {
		if ( ! $term instanceof \WP_Term ) { // A post type may have a taxonomy's name, and so its filter.
			return $response;
		}
		$response->data['shopsync'] = self::describe( 'term', $term->term_id ) + array(
			'code'  => get_term_meta( $term->term_id, self::CODE, true ),
			// WooCommerce's own field is 0 also for a term with no place in the order, though such terms come first.
			'order' => metadata_exists( 'term', $term->term_id, 'order' ) ? (int) get_term_meta( $term->term_id, 'order', true ) : null,
		);
		return $response;
	}

	public function before_saving( $product, $request ) {
		global $wpdb;
		$ours = (array) $request['shopsync'];
		$this->stop_saving();
		if ( is_wp_error( $product ) || ! $ours ) {
			return $product;
		}
		$has_language = self::model( 'post' ) && ( ! isset( $ours['language'] ) || in_array( $ours['language'], pll_languages_list(), true ) );
		if ( ! $has_language && ( isset( $ours['language'] ) || isset( $ours['translations'] ) ) ) {
			return new \WP_Error( 'shopsync_no_language', 'Polylang lacks this language.', array( 'status' => 400 ) );
		}
		if ( isset( $ours['language'] ) ) {
			// Until it is saved, so that a request that is sent twice makes one product.
			$wpdb->query( $wpdb->prepare( 'SELECT GET_LOCK( %s, 30 )', self::lock_name() ) );
			$this->saving = $ours['language'];
			try {
				foreach ( array_intersect_key( $ours, array_flip( self::CODES ) ) as $name => $code ) {
					$product->{"set_$name"}( wc_clean( $code ) );
				}
			} catch ( \WC_Data_Exception $refusal ) {
				// Or the batch's next member would have its SKU checked in this one's language.
				$this->stop_saving();
				throw $refusal;
			}
			if ( $product->get_id() && ! $product->is_type( 'variation' ) ) {
				self::model( 'post' )->set_language( $product->get_id(), $this->saving );
			}
		}
		if ( ! empty( $ours['inherits_cost'] ) ) {
			$product->set_cogs_value( null );
		}
		if ( isset( $ours['options'] ) ) {
			$attributes = array_map( fn( $one ) => clone $one, array_filter( $product->get_attributes() ) ); // A removed one is null.
			foreach ( $attributes as $one ) {
				$one->set_options( array_map( 'intval', $ours['options'][ $one->get_name() ] ?? array() ) ?: $one->get_options() );
			}
			$product->set_attributes( $attributes );
		}
		return $product;
	}

	/** A name holds for the whole server, and may have 64 characters. MySQL 9.6 and later have no MD5() of their own. */
	private static function lock_name(): string {
		global $wpdb;
		return md5( "{$wpdb->dbname}{$wpdb->posts} shopsync" );
	}

	private function stop_saving(): void {
		global $wpdb;
		if ( $this->saving ) {
			$wpdb->query( $wpdb->prepare( 'SELECT RELEASE_LOCK( %s )', self::lock_name() ) );
		}
		$this->saving = null;
	}

	public function after_saving( $product, $request ): void {
		$this->stop_saving();
		foreach ( array_intersect_key( get_object_taxonomies( 'product', 'objects' ), (array) ( $request['shopsync']['terms'] ?? array() ) ) as $name => $taxonomy ) {
			if ( current_user_can( $taxonomy->cap->assign_terms ) ) {
				wp_set_object_terms( $product->get_id(), wp_parse_id_list( $request['shopsync']['terms'][ $name ] ), $name );
			}
		}
		if ( isset( $request['shopsync']['translations'] ) ) {
			self::model( 'post' )->save_translations( $product->get_id(), (array) $request['shopsync']['translations'] );
		}
	}

	public function note_description( $term_id ): void {
		$this->descriptions[ $term_id ] = get_term_field( 'description', $term_id, '', 'raw' );
	}

	/** WordPress filters the HTML out of a term's description whenever it saves the term, as for a new name. */
	private function restore_description( $term ): void {
		global $wpdb;
		$before = $this->descriptions[ $term->term_id ] ?? null;
		if ( is_string( $before ) && '' !== $before ) {
			$wpdb->update( $wpdb->term_taxonomy, array( 'description' => $before ), array( 'term_taxonomy_id' => $term->term_taxonomy_id ) );
			clean_term_cache( $term->term_id, $term->taxonomy );
		}
	}

	public function save_term( $term, $request ): void {
		if ( ! isset( $request['description'] ) ) {
			$this->restore_description( $term );
		}
		unset( $this->descriptions[ $term->term_id ] );
		$ours = (array) $request['shopsync'];
		if ( isset( $ours['code'] ) ) {
			update_term_meta( $term->term_id, self::CODE, wp_slash( (string) $ours['code'] ) );
		}
		self::label_term( $term, $ours );
	}

	public static function label_term( $term, array $ours ): void {
		if ( isset( $ours['language'] ) && self::model( 'term' ) ) {
			self::model( 'term' )->set_language( $term->term_id, (string) $ours['language'] );
		}
		if ( isset( $ours['translations'] ) && self::model( 'term' ) ) {
			self::model( 'term' )->save_translations( $term->term_id, (array) $ours['translations'] );
		}
	}
}

/**
 * What a mirror through REST needs beyond the APIs: a description of the site, shopsync's options, and the field
 * `shopsync_row` of posts, products and terms. The row has their values as they are stored, protected meta included.
 */
final class Mirroring {
	private const ROW     = 'shopsync_row';
	private const COLUMNS = array( 'post_type', 'post_title', 'post_name', 'post_content', 'post_excerpt', 'post_parent', 'menu_order', 'comment_status', 'post_date', 'post_date_gmt' );
	private const OWN_OPTIONS  = '/^shopsync_(source|home|mirror|sales|sharing|token)(_[\w-]+)?$/D';
	private const SITE_OPTIONS = '/^(siteurl|home|permalink_structure|rewrite_rules|timezone_string|gmt_offset|upload_(url_)?path|(category|tag)_base|WPLANG'
		. '|default_product_cat|polylang|shopsync_translated|woocommerce_(\w*permalinks?|\w+_page_id|\w+_unit|price\w+|\w*stock\w*|currency|calc_taxes|default_country))$/D';
	private $is_locked = false;
	/** Whether this request is a mirror's batch of products. */
	private $is_batch = false;

	public function listen(): void {
		add_action( 'rest_api_init', array( $this, 'extend_apis' ) );
	}

	/** Protected meta and the site's options are not for editors or authors. */
	public static function is_allowed(): bool {
		return current_user_can( 'manage_options' ) || current_user_can( 'manage_woocommerce' );
	}

	/** An attachment's meta names files, which WordPress deletes with it. Products go through WooCommerce's API. */
	private static function post_types(): array {
		return array_diff( get_post_types( array( 'show_in_rest' => true ) ), array( 'attachment', 'product' ) );
	}

	public function extend_apis(): void {
		// WooCommerce takes its keys for routes that begin with wc-.
		foreach ( array( array( '', 'GET', 'describe_site' ), array( '/options', 'GET', 'read_options' ), array( '/options', 'PUT', 'save_options' ) ) as [ $path, $method, $name ] ) {
			register_rest_route( 'wc-shopsync/v1', "/mirror$path", array( 'methods' => $method, 'callback' => array( $this, $name ), 'permission_callback' => array( self::class, 'is_allowed' ) ) );
		}
		foreach ( self::post_types() as $type ) {
			add_filter( "rest_pre_insert_$type", array( $this, 'before_saving_post' ), 10, 2 );
			add_action( "rest_insert_$type", array( $this, 'after_saving_post' ), 10, 2 );
			add_filter( "rest_prepare_$type", array( $this, 'add_row' ), 10, 3 );
		}
		add_filter( 'rest_request_before_callbacks', array( $this, 'notice_batch' ), 10, 3 );
		add_filter( 'wc_product_has_unique_sku', fn( $found, $id, $code ) => $found && $this->is_taken( 'sku', $code ), 10, 3 );
		add_filter( 'wc_product_has_global_unique_id', fn( $found, $id, $code ) => $found && $this->is_taken( 'global_unique_id', $code ), 10, 3 );
		add_filter( 'wc_product_pre_lock_on_sku', fn( $locked ) => $this->is_batch ? true : $locked );
		foreach ( array( 'product', 'product_variation' ) as $type ) {
			add_filter( "woocommerce_rest_pre_insert_{$type}_object", array( $this, 'before_saving_product' ), 20, 2 );
			add_action( "woocommerce_rest_insert_{$type}_object", fn( $product, $request ) => $this->save_row( $product->get_id(), $request ), 20, 2 );
			add_filter( "woocommerce_rest_prepare_{$type}_object", fn( $response, $product, $request ) => $this->add_row( $response, get_post( $product->get_id() ), $request ), 10, 3 );
		}
		foreach ( get_taxonomies() as $taxonomy ) {
			foreach ( array( 'rest', 'woocommerce_rest' ) as $api ) {
				add_action( "{$api}_insert_$taxonomy", array( $this, 'save_term' ), 20, 2 );
				add_filter( "{$api}_prepare_$taxonomy", array( $this, 'add_row' ), 10, 3 );
			}
		}
	}

	public function notice_batch( $response, $handler, \WP_REST_Request $request ) {
		$members        = array_merge( (array) $request['create'], (array) $request['update'] );
		$this->is_batch = $this->is_batch || ( array_column( $members, self::ROW ) && self::is_allowed() );
		return $response;
	}

	/** Mirrored products may share a SKU or GTIN: the shop's may, and two that swap theirs may come in different batches. */
	private function is_taken( string $column, string $code ): bool {
		global $wpdb;
		$own_holder = "SELECT 1 FROM $wpdb->wc_product_meta_lookup JOIN $wpdb->posts ON ID = product_id WHERE $column = %s AND post_status <> 'trash'
			AND NOT EXISTS ( SELECT 1 FROM $wpdb->postmeta WHERE post_id IN ( ID, post_parent ) AND meta_key = '_shopsync_post' ) LIMIT 1";
		return ! $this->is_batch || $wpdb->get_var( $wpdb->prepare( $own_holder, $code ) );
	}

	private static function options( \WP_REST_Request $request, string $allowed ): object {
		$names  = preg_grep( $allowed, wp_parse_list( $request['options'] ) );
		$values = array_filter( array_map( 'get_option', array_combine( $names, $names ) ), fn( $value ) => false !== $value );
		return (object) array_map( fn( $value ) => (string) maybe_serialize( $value ), $values );
	}

	public function describe_site( \WP_REST_Request $request ): array {
		global $wpdb;
		$has_woocommerce = function_exists( 'WC' );
		$has_ours        = fn( $type ) => $wpdb->get_var(
			$wpdb->prepare( "SELECT 1 FROM $wpdb->posts JOIN $wpdb->postmeta ON post_id = ID WHERE post_type = %s AND meta_key = '_shopsync_post' LIMIT 1", $type )
		);
		$acf_fields      = $wpdb->get_results( "SELECT ID, post_parent, post_excerpt, post_name FROM $wpdb->posts WHERE post_type = 'acf-field' AND post_status = 'publish'", ARRAY_N );
		return array(
			'options'         => self::options( $request, self::SITE_OPTIONS ),
			'registered'      => registered(),
			'has_woocommerce' => $has_woocommerce,
			'keeps_fractions' => $has_woocommerce && 0 < wc_stock_amount( 0.5 ),
			'keeps_html'      => current_user_can( 'unfiltered_html' ),
			'tax_classes'     => (object) ( $has_woocommerce ? array_column( \WC_Tax::get_tax_rate_classes(), 'name', 'slug' ) : array() ),
			'languages'       => (object) ( function_exists( 'pll_languages_list' ) ? array_combine( pll_languages_list(), pll_languages_list( array( 'fields' => 'locale' ) ) ) : array() ),
			'acf_fields'      => array_map( fn( $row ) => array( (int) $row[0], (int) $row[1], $row[2], $row[3] ), $acf_fields ),
			'mirrored_types'  => array_values( array_filter( array( ...array_values( self::post_types() ), 'product' ), $has_ours ) ),
		);
	}

	public function read_options( \WP_REST_Request $request ): array {
		return array( 'options' => self::options( $request, self::OWN_OPTIONS ) );
	}

	/** It answers once no request is saving posts. So after a new token, none with an older one is still at work. */
	public function save_options( \WP_REST_Request $request ) {
		$options = (array) $request['options'];
		if ( preg_grep( self::OWN_OPTIONS, array_keys( $options ), PREG_GREP_INVERT ) || array_filter( $options, 'is_string' ) !== $options ) {
			return new \WP_Error( 'shopsync_foreign_option', 'That is no option of shopsync.', array( 'status' => 400 ) );
		}
		foreach ( $options as $name => $value ) {
			'' === $value ? delete_option( $name ) : update_option( $name, $value, false );
		}
		return $this->lock() ? array( 'saved' => count( $options ) ) : new \WP_Error( 'shopsync_busy', 'A batch is still being saved.', array( 'status' => 503 ) );
	}

	/** Holds the lock until WooCommerce has finished the request's deferred work. A server without such locks counts as free. */
	private function lock(): bool {
		global $wpdb;
		if ( ! $this->is_locked ) {
			$name            = md5( "{$wpdb->dbname}{$wpdb->posts} shopsync mirror" );
			$this->is_locked = '0' !== $wpdb->get_var( $wpdb->prepare( 'SELECT GET_LOCK( %s, 20 )', $name ) );
			add_action( 'shutdown', fn() => $wpdb->query( $wpdb->prepare( 'SELECT RELEASE_LOCK( %s )', $name ) ), PHP_INT_MAX - 1 );
		}
		return $this->is_locked;
	}

	private static function row_in( $request ): array {
		return self::is_allowed() ? (array) $request[ self::ROW ] : array();
	}

	/** Returns an error unless the request may be saved. One that shopsync has given up waiting for has an old token. */
	private function refusal( $request ): ?\WP_Error {
		global $wpdb;
		if ( ! self::is_allowed() ) {
			return new \WP_Error( 'shopsync_forbidden', 'That takes an administrator or a shop manager.', array( 'status' => 403 ) );
		}
		if ( ! isset( $request[ self::ROW ]['token'] ) ) {
			return null;
		}
		[ $option, $token ] = array_map( 'strval', (array) $request[ self::ROW ]['token'] + array( '', '' ) );
		$is_current         = preg_match( self::OWN_OPTIONS, $option ) && $this->lock()
			&& $token === $wpdb->get_var( $wpdb->prepare( "SELECT option_value FROM $wpdb->options WHERE option_name = %s", $option ) );
		return $is_current ? null : new \WP_Error( 'shopsync_old_token', 'A later request has taken its place.', array( 'status' => 409 ) );
	}

	public function before_saving_post( $post, $request ) {
		if ( is_wp_error( $post ) || ! isset( $request[ self::ROW ] ) ) {
			return $post;
		}
		$columns = array_intersect_key( (array) ( self::row_in( $request )['columns'] ?? array() ), array_flip( self::COLUMNS ) );
		$type    = $columns['post_type'] ?? null;
		if ( null !== $type && ! ( in_array( $type, self::post_types(), true ) && current_user_can( get_post_type_object( $type )->cap->publish_posts ) ) ) {
			return new \WP_Error( 'shopsync_post_type', 'The user may not publish posts of that type.', array( 'status' => 403 ) );
		}
		// Without edit_date, WordPress gives a draft the present date.
		return $this->refusal( $request ) ?? (object) ( $columns + (array) $post + array( 'edit_date' => true ) );
	}

	public function after_saving_post( $post, $request ): void {
		if ( $post instanceof \WP_Post && $this->save_row( $post->ID, $request ) ) {
			do_action( 'shopsync_purged', array( $post->ID ), array(), false );
		}
	}

	public function before_saving_product( $product, $request ) {
		if ( is_wp_error( $product ) || ! isset( $request[ self::ROW ] ) ) {
			return $product;
		}
		if ( $refusal = $this->refusal( $request ) ) {
			return $refusal;
		}
		// WooCommerce's API filters these for every user, though its editor does not.
		foreach ( current_user_can( 'unfiltered_html' ) ? array( 'name', 'description', 'short_description' ) : array() as $name ) {
			if ( isset( $request[ $name ] ) ) {
				$product->{"set_$name"}( (string) $request[ $name ] );
			}
		}
		// One statement moves the stock, as at a checkout. WooCommerce's own inventory_delta reads it and writes it back.
		if ( $change = self::row_in( $request )['inventory_delta'] ?? 0 ) {
			wc_update_product_stock( $product, $change, 'increase', true );
		}
		return $product;
	}

	/** Returns whether the request had a row. */
	public function save_row( int $id, $request ): bool {
		if ( ! $row = self::row_in( $request ) ) {
			return false;
		}
		foreach ( (array) ( $row['meta'] ?? array() ) as $key => $values ) {
			if ( 1 === count( (array) $values ) && 1 === count( get_post_meta( $id, $key ) ) ) {
				update_post_meta( $id, wp_slash( $key ), wp_slash( current( (array) $values ) ) );
				continue;
			}
			delete_post_meta( $id, wp_slash( $key ) );
			foreach ( (array) $values as $value ) {
				add_post_meta( $id, wp_slash( $key ), wp_slash( $value ) );
			}
		}
		// A new post's tie could not name its ID, by which a duplicate is told from it.
		if ( 0 === strpos( $tie = (string) get_post_meta( $id, '_shopsync_post', true ), '0 ' ) ) {
			update_post_meta( $id, '_shopsync_post', $id . substr( $tie, 1 ) );
		}
		// The language goes first, since Polylang translates a post's terms to match it.
		if ( ! empty( $row['language'] ) && function_exists( 'pll_set_post_language' ) ) {
			pll_set_post_language( $id, (string) $row['language'] );
		}
		foreach ( (array) ( $row['terms'] ?? array() ) as $taxonomy => $term_ids ) {
			wp_set_object_terms( $id, array_map( 'intval', (array) $term_ids ), $taxonomy );
		}
		if ( isset( $request['shopsync']['translations'] ) && function_exists( 'PLL' ) ) {
			PLL()->model->post->save_translations( $id, (array) $request['shopsync']['translations'] );
		}
		return true;
	}

	public function save_term( $term, $request ): void {
		global $wpdb;
		if ( ! $term instanceof \WP_Term || ! $row = self::row_in( $request ) ) {
			return;
		}
		foreach ( (array) ( $row['meta'] ?? array() ) as $key => $value ) {
			null === $value ? delete_term_meta( $term->term_id, $key ) : update_term_meta( $term->term_id, $key, wp_slash( (string) $value ) );
		}
		// WordPress takes nearly all HTML out of a term's description.
		$description = (string) ( $row['description'] ?? $term->description );
		$description = current_user_can( 'unfiltered_html' ) ? $description : wp_kses_post( $description );
		$wpdb->update( $wpdb->term_taxonomy, array( 'description' => $description ), array( 'term_taxonomy_id' => $term->term_taxonomy_id ) );
		clean_term_cache( $term->term_id, $term->taxonomy );
		Languages::label_term( $term, (array) $request['shopsync'] );
	}

	public function add_row( $response, $item, $request ) {
		if ( in_array( self::ROW, wp_parse_list( $request['_fields'] ?? '' ), true ) && 'edit' === $request['context'] && self::is_allowed() ) {
			$response->data[ self::ROW ] = $item instanceof \WP_Term ? self::row_of_term( $item ) : self::row_of_post( $item );
		}
		return $response;
	}

	private static function row_of_term( \WP_Term $term ): array {
		$is_ours = fn( $key ) => 'order' === $key || 0 === strpos( $key, '_shopsync_' );
		return array( 'meta' => (object) array_map( 'current', array_filter( get_term_meta( $term->term_id ), $is_ours, ARRAY_FILTER_USE_KEY ) ) );
	}

	private static function row_of_post( \WP_Post $post ): array {
		$columns = array_flip( array_merge( self::COLUMNS, array( 'post_status', 'post_modified_gmt' ) ) );
		$row     = array( 'columns' => array_intersect_key( get_object_vars( $post ), $columns ), 'meta' => array(), 'terms' => array() );
		foreach ( get_post_meta( $post->ID ) as $key => $values ) {
			foreach ( $values as $value ) {
				$row['meta'][] = array( (string) $key, $value );
			}
		}
		// Not get_the_terms(), whose filters may add or hide terms.
		update_object_term_cache( array( $post->ID ), $post->post_type );
		foreach ( get_object_taxonomies( $post->post_type ) as $taxonomy ) {
			$terms = get_object_term_cache( $post->ID, $taxonomy );
			foreach ( is_array( $terms ) ? $terms : wp_get_object_terms( $post->ID, $taxonomy ) as $term ) {
				$row['terms'][] = array( $taxonomy, $term->term_id, $term->slug );
			}
		}
		return $row;
	}
}

/** What prices are made from, on the screens of products and variations. */
final class PriceFields {
	private const USUAL = array(
		'_source_price'             => 'Source price',
		'_source_sale_price'        => 'Source sale price',
		'_cost'                     => 'Cost',
		'_minimum_advertised_price' => 'Minimum advertised price',
	);

	public function listen(): void {
		add_action( 'woocommerce_product_options_general_product_data', array( $this, 'show_for_product' ) );
		add_action( 'woocommerce_variation_options_pricing', fn( $place, $data, $post ) => $this->show( $post->ID, 'form-row form-row-full' ), 10, 3 );
		// WooCommerce has checked the nonce and the user's rights by then.
		add_action( 'woocommerce_process_product_meta', array( $this, 'save' ), 20 );
		add_action( 'woocommerce_save_product_variation', array( $this, 'save' ) );
	}

	private static function labels(): array {
		return is_array( SHOPSYNC_PRICE_FIELDS ) ? SHOPSYNC_PRICE_FIELDS : self::USUAL;
	}

	public function show_for_product(): void {
		echo '<div class="options_group hide_if_grouped">';
		$this->show( get_the_ID(), '' );
		echo '</div>';
	}

	private function show( int $post_id, string $classes ): void {
		foreach ( self::labels() as $key => $label ) {
			$id    = "shopsync_{$post_id}_" . md5( $key );
			$value = get_post_meta( $post_id, $key, true );
			$value = is_scalar( $value ) ? wc_format_localized_price( $value ) : '';
			if ( get_post_meta( $post_id, "_shopsync_in_shop_currency:$key", true ) ) {
				$label .= ', in ' . get_woocommerce_currency() . ' for this product';
			}
			woocommerce_wp_text_input(
				array(
					'id'            => $id,
					'label'         => esc_html( $label ),
					'value'         => $value,
					'class'         => 'short wc_input_price',
					'wrapper_class' => $classes,
				)
			);
			printf( '<input type="hidden" name="%s_shown" value="%s">', esc_attr( $id ), esc_attr( $value ) );
		}
	}

	/** Only what was edited: a distributor may have written a newer cost while the screen was open. */
	public function save( $post_id ): void {
		foreach ( array_keys( self::labels() ) as $key ) {
			$id    = "shopsync_{$post_id}_" . md5( $key );
			$typed = $_POST[ $id ] ?? null;
			if ( is_string( $typed ) && $typed !== ( $_POST[ "{$id}_shown" ] ?? null ) ) {
				// As typed, so that shopsync reports what is no plain number and nothing guesses at it.
				$value = str_replace( wc_get_price_decimal_separator(), '.', sanitize_text_field( $typed ) );
				'' === $value ? delete_post_meta( $post_id, $key ) : update_post_meta( $post_id, $key, $value );
			}
		}
	}
}

/** For an import's prior price (EU Omnibus), which would miss a price that is changed back before its next run. */
function note_former_price( $meta_id, $post_id, $key ): void {
	if ( '_price' !== $key || ! preg_grep( '/^_shopsync_import_/', array_keys( get_post_meta( $post_id ) ) ) ) {
		return;
	}
	$price = get_post_meta( $post_id, '_price', true );
	if ( is_numeric( $price ) ) {
		// One that is over 30 days old, or no lower than this one, can't be the lowest again.
		$may_count = function ( $note ) use ( $price ) {
			[ $until, $former ] = explode( ':', "$note:" );
			return (int) $until > time() - 30 * DAY_IN_SECONDS && (float) $former < (float) $price;
		};
		$notes     = array_filter( explode( ' ', get_post_meta( $post_id, '_shopsync_former_prices', true ) ), $may_count );
		update_post_meta( $post_id, '_shopsync_former_prices', implode( ' ', array( ...$notes, time() . ":$price" ) ) );
	}
}

add_action( 'update_post_meta', __NAMESPACE__ . '\note_former_price', 10, 3 );

/**
 * Returns those of the attachments whose ID or file name is in no text, custom field or option, which the APIs don't
 * show. It answers with IDs only. A number under one of the meta keys `numeric_keys`, such as a price, is no ID.
 */
function unused_images( \WP_REST_Request $request ): array {
	global $wpdb;
	$is_allowed = fn( $id ) => 'attachment' === get_post_type( $id ) && current_user_can( 'delete_post', $id );
	$stems      = array();
	foreach ( array_filter( array_slice( wp_parse_id_list( $request['ids'] ), 0, 100 ), $is_allowed ) as $id ) {
		$stems[ $id ] = preg_replace( '/(-scaled|-rotated|-e\d{13})+$/', '', pathinfo( get_attached_file( $id ), PATHINFO_FILENAME ) );
	}
	$ids     = implode( ',', array_keys( $stems ) );
	$numeric = array_flip( wp_parse_list( (string) $request['numeric_keys'] ) );
	$places  = array(
		array( $wpdb->posts, "''", "CONCAT( post_content, ' ', post_excerpt )", "post_type NOT IN ( 'attachment', 'revision' )" ),
		array( $wpdb->postmeta, 'meta_key', 'meta_value', "post_id NOT IN ( $ids )" ),
		array( $wpdb->term_taxonomy, "''", 'description', '1' ),
		array( $wpdb->termmeta, "''", 'meta_value', "LEFT( meta_key, 13 ) <> 'product_count' AND meta_key <> 'order'" ),
		array( $wpdb->options, "''", 'option_value', "LEFT( option_name, 11 ) <> '_transient_'" ),
		array( $wpdb->usermeta, "''", 'meta_value', '1' ),
		array( $wpdb->commentmeta, "''", 'meta_value', '1' ),
	);
	foreach ( $places as [ $table, $key, $text, $others ] ) {
		if ( ! $stems ) {
			break;
		}
		// With NO_BACKSLASH_ESCAPES, MySQL must be told the escape character.
		$like  = fn( $word ) => $wpdb->prepare( "$text LIKE %s ESCAPE %s", '%' . $wpdb->esc_like( $word ) . '%', '\\' );
		$likes = implode( ' OR ', array_map( $like, array_merge( array_keys( $stems ), $stems ) ) );
		$rows  = $wpdb->get_results( "SELECT $key, $text FROM $table WHERE $others AND ( $likes )", ARRAY_N );
		if ( $wpdb->last_error ) {
			return array();
		}
		foreach ( $rows as [ $name, $value ] ) {
			$may_be_id = ! isset( $numeric[ $name ] ) && ! preg_match( '/^(_shopsync_|attribute_)/', $name );
			preg_match_all( '/(?:^|["\'=\[]|, ?|i:|": ?|wp-image-)(\d{1,18})(?=$|["\',;\]} ])/', $may_be_id ? $value : '', $found );
			$stems = array_filter( array_diff_key( $stems, array_flip( $found[1] ) ), fn( $stem ) => false === strpos( $value, $stem ) );
		}
	}
	return array_keys( $stems );
}

/**
 * Returns those of the attachments that an option or a public post's meta shows, such as a logo or a page builder's
 * layout. A bare number counts only where it is known to be an image's ID.
 */
function shown_images( \WP_REST_Request $request ): array {
	global $wpdb;
	$public_meta = "$wpdb->postmeta m JOIN $wpdb->posts p ON p.ID = m.post_id AND p.post_status IN ( 'publish', 'future' )";
	$acf_values  = $wpdb->get_col(
		"SELECT own.meta_value FROM $public_meta JOIN $wpdb->postmeta own ON own.post_id = p.ID AND own.meta_key = SUBSTR( m.meta_key, 2 )
		WHERE m.meta_value IN ( SELECT post_name FROM $wpdb->posts WHERE post_type = 'acf-field' AND post_content REGEXP '\"type\";s:[57]:\"(image|gallery)\"' )"
	);
	$by_id       = array_map( 'get_option', array( 'site_logo', 'site_icon', 'woocommerce_placeholder_image' ) );
	$by_id[]     = get_theme_mod( 'custom_logo' );
	foreach ( $acf_values as $stored ) {
		$by_id = array_merge( $by_id, (array) maybe_unserialize( $stored ) );
	}
	$ids   = array_slice( wp_parse_id_list( $request['ids'] ), 0, 100 );
	$files = array();
	foreach ( $ids as $id ) {
		if ( $stem = preg_replace( '/(-scaled|-rotated)+$/', '', pathinfo( (string) get_attached_file( $id ), PATHINFO_FILENAME ) ) ) {
			$files[ $id ] = '/' . preg_quote( $stem, '' ) . '(-scaled|-rotated|-[0-9]+x[0-9]+)*[.]';
		}
	}
	$texts = array();
	if ( $files ) {
		$query = "SELECT meta_value FROM $public_meta WHERE meta_value REGEXP %s
			UNION SELECT option_value FROM $wpdb->options WHERE INSTR( option_name, '_transient_' ) = 0 AND option_value REGEXP %s";
		$texts = $wpdb->get_col( $wpdb->prepare( $query, implode( '|', $files ), implode( '|', $files ) ) );
	}
	$by_file = array_keys( array_filter( $files, fn( $file ) => preg_grep( "#$file#", $texts ) ) );
	return array_values( array_intersect( $ids, array_merge( array_filter( $by_id, 'is_numeric' ), $by_file ) ) );
}
add_action(
	'rest_api_init',
	function () {
		foreach ( array( '/unused-images' => 'unused_images', '/shown-images' => 'shown_images' ) as $path => $name ) {
			register_rest_route( 'wc-shopsync/v1', $path, array( 'callback' => __NAMESPACE__ . "\\$name", 'permission_callback' => array( Mirroring::class, 'is_allowed' ) ) );
		}
	}
);

/**
 * Moves the stock by the difference of two figures, and saves the meta that accounts for that, in one transaction.
 *
 * WooCommerce would write a figure, and so lose a checkout since shopsync read the stock. A request is refused unless the
 * product still has the meta that it follows, such as the ledger of booked sales. So no move is made twice.
 */
function move_stock( $product, $request ) {
	global $wpdb;
	if ( is_wp_error( $product ) || ! ( $move = $request['shopsync']['move_stock'] ?? null ) ) {
		return $product;
	}
	wc_transaction_query( 'start' );
	// Of several rows with one key, the first counts.
	$query   = "SELECT meta_key, meta_value FROM $wpdb->postmeta WHERE post_id = %d
		AND ( meta_key = '_stock' OR LEFT( meta_key, 10 ) = '_shopsync_' ) ORDER BY meta_id DESC FOR UPDATE";
	$stored  = array_column( $wpdb->get_results( $wpdb->prepare( $query, $product->get_id() ), ARRAY_N ), 1, 0 );
	$differs = fn( $value, $key ) => ( $stored[ $key ] ?? '' ) !== $value;
	if ( $wpdb->last_error || array_filter( $move['follows'], $differs, ARRAY_FILTER_USE_BOTH ) ) {
		wc_transaction_query( 'rollback' );
		return new \WP_Error( 'shopsync_other_ledger', 'Another request has moved its stock meanwhile.', array( 'status' => 409 ) );
	}
	if ( $change = wc_stock_amount( $move['to'] ) - wc_stock_amount( $move['from'] ) ) {
		wc_update_product_stock( $product, $change, 'increase', true );
	}
	$product->save_meta_data();
	wc_transaction_query( 'commit' );
	return $product;
}

// These come last, so that a request which another filter refuses moves nothing.
add_filter( 'woocommerce_rest_pre_insert_product_object', __NAMESPACE__ . '\move_stock', PHP_INT_MAX, 2 );
add_filter( 'woocommerce_rest_pre_insert_product_variation_object', __NAMESPACE__ . '\move_stock', PHP_INT_MAX, 2 );

( new Languages() )->listen();
( new Mirroring() )->listen();
( new SalesNotices() )->listen();

// A duplicate is the site's own product. Unlike WooCommerce's filter of meta keys, this hook sees each variation too.
// Its costs and source prices are copied, so the rows that give their currency stay.
add_action(
	'woocommerce_product_duplicate_before_save',
	function ( $duplicate ) {
		foreach ( preg_grep( '/^_shopsync_(?!in_shop_currency:)/', wp_list_pluck( $duplicate->get_meta_data(), 'key' ) ) as $key ) {
			$duplicate->delete_meta_data( $key );
		}
	}
);

/** WordPress would send a withdrawn profile's visitors, for good, to whichever other has a slug that begins alike. */
function may_guess_address( $may ) {
	global $wpdb;
	$withdrawn = "SELECT 1 FROM $wpdb->posts JOIN $wpdb->postmeta ON post_id = ID
		WHERE post_name = %s AND post_status = 'draft' AND LEFT( meta_key, 10 ) = '_shopsync_' LIMIT 1";
	$name      = get_query_var( 'name' );
	return $may && ! ( $name && $wpdb->get_var( $wpdb->prepare( $withdrawn, $name ) ) );
}
add_filter( 'do_redirect_guess_404_permalink', __NAMESPACE__ . '\may_guess_address' );

if ( defined( 'SHOPSYNC_PRICE_FIELDS' ) && SHOPSYNC_PRICE_FIELDS ) {
	( new PriceFields() )->listen();
}

if ( defined( 'SHOPSYNC_SECRET' ) && '' !== (string) SHOPSYNC_SECRET ) {
	if ( defined( 'SHOPSYNC_URL' ) ) {
		( new Notices() )->listen();
	}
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
