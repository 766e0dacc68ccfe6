<?php
/** Turns paid orders into grants. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** An order for cash on delivery is "processing" before anyone has paid. */
function is_paid_for( \WC_Order $order ): bool {
	return $order->is_paid() && ( $order->get_date_paid() || 'cod' !== $order->get_payment_method() );
}

/** The units that were not refunded. A refund of part of the price takes none away. */
function units_kept( \WC_Order $order, \WC_Order_Item_Product $line ): int {
	$price = round( (float) $line->get_total(), wc_get_price_decimals() );
	if ( $price > 0 && round( $order->get_total_refunded_for_item( $line->get_id() ), wc_get_price_decimals() ) >= $price ) {
		return 0;
	}
	return (int) max( 0, $line->get_quantity() - abs( $order->get_qty_refunded_for_item( $line->get_id() ) ) );
}

/** Takes the ID, since the object that was saved may be out of date: the Checkout block saves its own after the gateway has paid another. */
function follow_order( $id ): void {
	$order = wc_get_order( $id );
	if ( ! $order instanceof \WC_Order || 'shop_order' !== $order->get_type() ) {
		return;
	}
	$source = "order_$id";
	$lines  = membership_lines( $order );
	if ( $lines && is_paid_for( $order ) ) {
		// A gateway may call twice at once, and a guest must get one account.
		with_lock( $source, fn() => grant_for_order( $source, $order, $lines ) );
	} else {
		set_grant( $source, 0, null );
	}
	if ( $lines ) {
		do_action( 'shopsync_directory_order_followed', $order );
	}
}

/** Most orders have nothing to do with the directory, and are not loaded again. */
function follow_saved_order( \WC_Abstract_Order $order ): void {
	if ( $order instanceof \WC_Order && ( membership_lines( $order ) || holder_of( 'order_' . $order->get_id() ) ) ) {
		follow_order( $order->get_id() );
	}
}

function grant_for_order( string $source, \WC_Order $order, array $lines ): void {
	$is_first_time = ! array_filter( $lines, __NAMESPACE__ . '\noted_length' );
	$line_lengths  = array_map( fn( $line ) => line_length( $order, $line ), $lines );
	$lengths       = array();
	foreach ( array_diff( $line_lengths, array( NO_OWN_LENGTH ) ) as $line_id => $length ) {
		$units = units_kept( $order, $lines[ $line_id ] );
		if ( $units ) {
			$lengths[] = multiply_length( $length, $units );
		}
	}
	$grant = array( 'start' => ( $order->get_date_paid() ?? $order->get_date_created() )->getTimestamp(), 'lengths' => $lengths );
	// A holder stays one when WooCommerce anonymises the order. A deleted user must not come back when an old order is saved.
	$user_id = $order->get_customer_id() ?: holder_of( $source ) ?: account_for_guest( $order, $is_first_time && end_of( array( $grant ) ) > time() );
	foreach ( $line_lengths as $line_id => $length ) {
		wc_update_order_item_meta( $line_id, LENGTH_META, $length );
	}
	set_grant( $source, $user_id, $lengths ? $grant : null );
}

function line_length( \WC_Order $order, \WC_Order_Item_Product $line ): string {
	return noted_length( $line ) ?: apply_filters( 'shopsync_directory_line_length', product_length( $line ), $line, $order );
}

function multiply_length( string $length, int $units ): string {
	return preg_replace_callback( '/^\d+/', fn( $count ) => min( 999999, $count[0] * $units ), $length );
}

function follow_trashed_post( $id ): void {
	if ( 'shop_order' === get_post_type( $id ) ) {
		follow_order( $id );
	}
}

/** Checks a user's orders again: those that are paid now, and those that were when the plugin last saw them. */
function follow_orders_of( int $user_id ): void {
	$orders = wc_get_orders( array( 'type' => 'shop_order', 'customer_id' => $user_id, 'status' => wc_get_is_paid_statuses(), 'limit' => 50, 'return' => 'ids' ) );
	array_map( __NAMESPACE__ . '\follow_order', array_unique( array_merge( array_reverse( $orders ), source_ids( $user_id, 'order' ) ) ) );
}

// Every payment, change of status and refund saves the order, in either of WooCommerce's stores.
add_action( 'woocommerce_after_order_object_save', __NAMESPACE__ . '\follow_saved_order' );
add_action( 'woocommerce_refund_deleted', fn( $refund_id, $order_id ) => follow_order( $order_id ), 10, 2 );
add_action( 'woocommerce_rest_delete_shop_order_refund_object', fn( $refund, $response, $request ) => follow_order( $request['order_id'] ), 10, 3 );
add_action( 'woocommerce_trash_order', fn( $id ) => set_grant( "order_$id", 0, null ) );
add_action( 'trashed_post', __NAMESPACE__ . '\follow_trashed_post' );
add_action( 'untrashed_post', __NAMESPACE__ . '\follow_trashed_post' );
add_action( 'shopsync_directory_recheck', __NAMESPACE__ . '\follow_orders_of' );
