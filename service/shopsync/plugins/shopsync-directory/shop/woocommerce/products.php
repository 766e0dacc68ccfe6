<?php
/** Which products are memberships, and for how long. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** 'yes' on a product, which covers its variations. */
const MEMBERSHIP_META = '_directory_membership';
/** Such as '6 month' or 'lifetime', on a product or variation. An order's line keeps the one that it was bought with. */
const LENGTH_META    = '_directory_length';
const DEFAULT_LENGTH = '1 year';
/** In place of a length, on a line whose time comes from a subscription or a plan. */
const NO_OWN_LENGTH = 'none';

/** Takes the ID of a product or of a variation. */
function is_membership_product( int $id ): bool {
	$product_id = 'product_variation' === get_post_type( $id ) ? wp_get_post_parent_id( $id ) : $id;
	return 'yes' === get_post_meta( $product_id, MEMBERSHIP_META, true );
}

function product_length( \WC_Order_Item_Product $line ): string {
	$lengths = array_map( fn( $id ) => get_post_meta( $id, LENGTH_META, true ), array( $line->get_variation_id(), $line->get_product_id() ) );
	return current( array_filter( $lengths, __NAMESPACE__ . '\is_length' ) ) ?: DEFAULT_LENGTH;
}

/** What was noted on the line when it was paid for, or ''. */
function noted_length( \WC_Order_Item_Product $line ): string {
	return (string) wc_get_order_item_meta( $line->get_id(), LENGTH_META );
}

/** Of an order or subscription. A line that was paid for stays a membership, whatever becomes of its product. */
function membership_lines( \WC_Order $order ): array {
	return array_filter( $order->get_items(), fn( $line ) => noted_length( $line ) || is_membership_product( $line->get_product_id() ) );
}

/** The memberships that a customer can buy. */
function membership_products(): array {
	$query = array( 'post_type' => 'product', 'meta_key' => MEMBERSHIP_META, 'meta_value' => 'yes', 'numberposts' => 10, 'orderby' => 'menu_order title', 'order' => 'ASC' );
	return array_filter( array_map( 'wc_get_product', get_posts( $query ) ), fn( $product ) => $product && $product->is_visible() && $product->is_purchasable() );
}

add_filter( 'woocommerce_hidden_order_itemmeta', fn( $keys ) => array_merge( $keys, array( LENGTH_META ) ) );
