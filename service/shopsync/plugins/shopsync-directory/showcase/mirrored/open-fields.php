<?php
/** The fields of a mirrored post that are open to this site's staff. All its others are the shop's. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class OpenFields {
	/** For each of shopsync's names: the post's columns, a product's properties, and a pattern for the names of WooCommerce's inputs. */
	private const PARTS = array(
		'name'               => array( 'columns' => array( 'post_title' ), 'properties' => array( 'name' ) ),
		'slug'               => array( 'columns' => array( 'post_name' ), 'properties' => array( 'slug' ) ),
		'description'        => array( 'columns' => array( 'post_content' ), 'properties' => array( 'description' ), 'inputs' => array( 'description' ) ),
		'short_description'  => array( 'columns' => array( 'post_excerpt' ), 'properties' => array( 'short_description' ) ),
		'menu_order'         => array( 'columns' => array( 'menu_order' ), 'properties' => array( 'menu_order' ), 'inputs' => array( 'menu_order' ) ),
		'images'             => array( 'properties' => array( 'image_id', 'gallery_image_ids' ), 'inputs' => array( 'image', 'gallery' ) ),
		'prices'             => array( 'properties' => array( 'price', 'regular_price', 'sale_price', 'date_on_sale_from', 'date_on_sale_to' ), 'inputs' => array( 'price' ) ),
		'stock'              => array( 'properties' => array( 'manage_stock', 'stock_quantity', 'stock_status', 'backorders' ), 'inputs' => array( 'stock', 'backorders' ) ),
		'downloads'          => array( 'properties' => array( 'downloads' ), 'inputs' => array( 'file' ) ),
		'featured'           => array( 'properties' => array( 'featured' ) ),
		'catalog_visibility' => array( 'properties' => array( 'catalog_visibility' ) ),
		'linked_products'    => array( 'properties' => array( 'upsell_ids', 'cross_sell_ids' ), 'inputs' => array( 'upsell', 'crosssell' ) ),

		'taxonomy:product_cat'   => array( 'properties' => array( 'category_ids' ) ),
		'taxonomy:product_tag'   => array( 'properties' => array( 'tag_ids' ) ),
		'taxonomy:product_brand' => array( 'properties' => array( 'brand_ids' ) ),
	);
	/** What a mirror never writes. */
	private const SITES_OWN = array(
		'properties' => array( 'date_modified', 'purchase_note', 'low_stock_amount', 'cogs_value', 'total_sales', 'rating_counts', 'average_rating', 'review_count' ),
		'inputs'     => array( 'purchase_note', 'low_stock', 'cogs', 'cost_value' ),
	);

	/** By post ID, since WordPress asks many times for each row of a list. */
	private static $known = array();

	/** shopsync's names for them, such as `prices`, `taxonomy:product_cat` or `meta:city`. */
	public $names;

	/** Null for one of the site's own posts. A variation goes by its product. */
	public static function of( int $post_id ): ?self {
		if ( $post_id && 'product_variation' === get_post_type( $post_id ) ) {
			$post_id = wp_get_post_parent_id( $post_id );
		}
		if ( ! isset( self::$known[ $post_id ] ) && ( $original = Original::of( $post_id ) ) ) {
			$open        = new self();
			$open->names = array_merge( $original->staff_fields(), self::needs_files( $post_id ) ? array( 'downloads' ) : array() );

			self::$known[ $post_id ] = $open;
		}
		return self::$known[ $post_id ] ?? null;
	}

	/** Download files are private to the shop, so only this site's staff can supply them. */
	private static function needs_files( int $post_id ): bool {
		global $wpdb;
		$query = "SELECT 1 FROM $wpdb->posts STRAIGHT_JOIN $wpdb->postmeta ON post_id = ID
			WHERE (ID = %d OR post_parent = %d) AND meta_key = '_downloadable' AND meta_value = 'yes' LIMIT 1";
		return 'product' === get_post_type( $post_id ) && $wpdb->get_var( $wpdb->prepare( $query, $post_id, $post_id ) );
	}

	public function has( string $name ): bool {
		return in_array( $name, $this->names, true );
	}

	/** A custom field's keys include ACF's `_sizes` and `sizes_0_width`. */
	public function has_meta_key( string $key ): bool {
		foreach ( preg_filter( '/^meta:/', '', $this->names ) as $field ) {
			if ( preg_match( '/^_?' . preg_quote( $field, '/' ) . '(_|$)/', $key ) ) {
				return true;
			}
		}
		return false;
	}

	/** Their 'columns', 'properties' or 'inputs'. */
	public function parts( string $kind ): array {
		$open = array_intersect_key( self::PARTS, array_flip( $this->names ) );
		return array_merge( self::SITES_OWN[ $kind ] ?? array(), ...array_column( $open, $kind ) );
	}
}
