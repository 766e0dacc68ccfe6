<?php
/** Keeps an edit of a mirrored post to its open fields. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/**
 * Rights are all or nothing, and WooCommerce asks only whether a user may edit products at all. So this acts on the writes.
 *
 * It acts only in the requests by which staff edit posts. A checkout, an order or a refund changes stock as ever.
 */
final class EditGuard {
	private const COLUMNS       = array( 'post_title', 'post_name', 'post_content', 'post_excerpt', 'menu_order', 'post_status', 'post_type', 'post_parent', 'post_password', 'post_date', 'post_date_gmt', 'comment_status' );
	private const EDITING_AJAX  = array( 'inline-save', 'set-post-thumbnail', 'add-meta', 'delete-meta', 'woocommerce_save_variations', 'woocommerce_bulk_edit_variations', 'woocommerce_remove_variations' );
	private const EDITING_ROUTE = '~^/(wp/v2/|wc(/v\d+|-analytics)/products)~i';
	/** WooCommerce's actions that change one field: the parameter that names the product, and the field. */
	private const ONE_FIELD_AJAX = array(
		'woocommerce_feature_product'               => array( 'product_id', 'featured' ),
		'woocommerce_product_ordering'              => array( 'id', 'menu_order' ),
		'woocommerce_save_attributes'               => array( 'post_id', 'attributes' ),
		'woocommerce_add_attributes_and_variations' => array( 'post_id', 'attributes' ),
		'woocommerce_add_variation'                 => array( 'post_id', 'variations' ),
		'woocommerce_link_all_variations'           => array( 'post_id', 'variations' ),
	);

	private $is_on = false;

	public function listen(): void {
		add_action( 'load-post.php', array( $this, 'begin_screen' ) );
		add_action( 'load-edit.php', array( $this, 'begin_screen' ) );
		add_action( 'admin_init', array( $this, 'begin_ajax' ) );
		add_filter( 'rest_request_before_callbacks', array( $this, 'begin_rest' ), 10, 3 );

		add_filter( 'wp_insert_post_data', array( $this, 'keep_columns' ), PHP_INT_MAX, 2 );
		add_action( 'set_object_terms', array( $this, 'restore_terms' ), 0, 6 );
		foreach ( array( 'add', 'update', 'delete' ) as $verb ) {
			add_filter( "{$verb}_post_metadata", array( $this, 'keep_meta' ), 10, 3 );
		}
		add_filter( 'update_post_metadata_by_mid', array( $this, 'keep_meta_row' ), 10, 2 );
		add_filter( 'delete_post_metadata_by_mid', array( $this, 'keep_meta_row' ), 10, 2 );
		add_filter( 'pre_delete_post', array( $this, 'keep_post' ), 10, 2 );
		add_filter( 'pre_trash_post', array( $this, 'keep_post' ), 10, 2 );
		add_action( 'woocommerce_before_product_object_save', array( $this, 'keep_properties' ), PHP_INT_MAX );
		add_filter( 'woocommerce_update_product_stock_query', array( $this, 'keep_stock' ), PHP_INT_MAX, 2 );
	}

	public function begin_screen(): void {
		$order_types = function_exists( 'wc_get_order_types' ) ? wc_get_order_types() : array();
		$this->is_on = ! in_array( get_current_screen()->post_type, $order_types, true );
		// WooCommerce takes the product's class from the form, and with none from what is stored.
		if ( $this->guarded( (int) ( $_POST['post_ID'] ?? 0 ) ) ) {
			unset( $_POST['product-type'] );
		}
	}

	public function begin_ajax(): void {
		$this->is_on = in_array( ajax_action(), self::EDITING_AJAX, true );
		if ( isset( self::ONE_FIELD_AJAX[ ajax_action() ] ) ) {
			[ $parameter, $field ] = self::ONE_FIELD_AJAX[ ajax_action() ];
			$open                  = OpenFields::of( (int) ( $_REQUEST[ $parameter ] ?? 0 ) );
			if ( $open && ! $open->has( $field ) ) {
				wp_die( esc_html( mirrored_notice( $open ) ), '', 403 );
			}
		}
	}

	public function begin_rest( $response, $handler, \WP_REST_Request $request ) {
		if ( 'GET' !== $request->get_method() && preg_match( self::EDITING_ROUTE, $request->get_route() ) && ! is_program() ) {
			$this->is_on = true;
		}
		return $response;
	}

	/** The post's open fields, if this is an edit by staff and the post is mirrored. */
	private function guarded( $post_id ): ?OpenFields {
		return $this->is_on ? OpenFields::of( (int) $post_id ) : null;
	}

	public function keep_columns( array $data, array $given ): array {
		if ( $open = $this->guarded( $given['ID'] ?? 0 ) ) {
			$stored = get_post( $given['ID'] );
			foreach ( array_diff( self::COLUMNS, $open->parts( 'columns' ) ) as $column ) {
				$data[ $column ] = wp_slash( $stored->$column );
			}
		}
		return $data;
	}

	/** WordPress has no hook before it sets terms. Taxonomies with no screen hold plugins' state, such as "out of stock". */
	public function restore_terms( $post_id, $terms, $links, $taxonomy, $is_appended, $former_links ): void {
		$open      = is_object_in_taxonomy( (string) get_post_type( $post_id ), $taxonomy ) ? $this->guarded( $post_id ) : null;
		$is_edited = get_taxonomy( $taxonomy )->show_ui || 'product_type' === $taxonomy;
		if ( $open && $is_edited && ! $is_appended && ! $open->has( "taxonomy:$taxonomy" ) ) {
			$this->is_on = false;
			wp_set_object_terms( $post_id, array_map( fn( $link ) => get_term_by( 'term_taxonomy_id', $link )->term_id, $former_links ), $taxonomy );
			$this->is_on = true;
		}
	}

	/** Any answer but null stops the write. Meta that the mirror did not write, such as an SEO plugin's, is the site's own. */
	public function keep_meta( $answer, $post_id, $key ) {
		if ( ! ( $open = $this->guarded( $post_id ) ) ) {
			return $answer;
		}
		if ( '_thumbnail_id' === $key ) {
			return $open->has( 'images' ) ? $answer : true;
		}
		$is_mirrored = in_array( $key, (array) get_post_meta( $post_id, '_shopsync_keys', true ), true );
		return $is_mirrored && ! $open->has_meta_key( $key ) ? true : $answer;
	}

	public function keep_meta_row( $answer, $meta_id ) {
		$row = $this->is_on ? get_metadata_by_mid( 'post', $meta_id ) : null;
		return $row ? $this->keep_meta( $answer, $row->post_id, $row->meta_key ) : $answer;
	}

	public function keep_post( $answer, \WP_Post $post ) {
		return $this->guarded( $post->ID ) ? false : $answer;
	}

	/** WooCommerce has no way to take a change back. Setting the old value would write it, over a sale made meanwhile. */
	public function keep_properties( \WC_Product $product ): void {
		if ( $open = $this->guarded( $product->get_id() ) ) {
			$keep_only = function ( array $properties ) {
				$this->changes = array_intersect_key( $this->changes, array_flip( $properties ) );
			};
			$keep_only->call( $product, $open->parts( 'properties' ) );
		}
	}

	/** Bulk Edit sets the stock by this query. */
	public function keep_stock( string $query, $product_id ): string {
		$open = $this->guarded( $product_id );
		return $open && ! $open->has( 'stock' ) ? 'DO 0' : $query;
	}
}

( new EditGuard() )->listen();
