<?php
/** Turns the subscriptions of WooCommerce Subscriptions into grants. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

function follow_subscription( $subscription ): void {
	if ( $subscription instanceof \WC_Subscription ) {
		set_grant( 'subscription_' . $subscription->get_id(), $subscription->get_customer_id(), subscription_grant( $subscription ) );
	}
}

function subscription_grant( \WC_Subscription $subscription ): ?array {
	$lines = array_filter( membership_lines( $subscription ), fn( $line ) => ! apply_filters( 'shopsync_directory_has_plan', false, $line ) );
	$end   = $subscription->get_time( 'end' );
	// One that has ended keeps its grant, since a length that was bought meanwhile began at its end.
	$has_ended = $subscription->has_status( array( 'cancelled', 'expired', 'switched' ) ) && $end && $end <= time();
	$is_live   = $subscription->has_status( array( 'active', 'pending-cancel' ) );
	if ( ! $lines || ! ( $is_live || $has_ended ) || is_last_payment_undone( $subscription ) ) {
		return null;
	}
	foreach ( $lines as $line ) {
		wc_update_order_item_meta( $line->get_id(), LENGTH_META, NO_OWN_LENGTH );
	}
	// Not the next payment's date: a late cron must not hide a member who would have paid.
	return array( 'start' => $subscription->get_time( 'start' ), 'until' => $end ?: FOREVER );
}

/** Subscriptions leaves a subscription active when its order is refunded. */
function is_last_payment_undone( \WC_Subscription $subscription ): bool {
	$ids = $subscription->get_related_orders( 'ids', array( 'parent', 'renewal' ) );
	rsort( $ids );
	foreach ( $ids as $id ) {
		$order = wc_get_order( $id );
		if ( $order && $order->has_status( 'refunded' ) ) {
			return true;
		}
		if ( $order && $order->is_paid() ) {
			$lines = membership_lines( $order );
			return $lines && ! array_filter( $lines, fn( $line ) => units_kept( $order, $line ) );
		}
	}
	return false;
}

/** Any product can be sold on a subscription, so its type alone does not tell. */
function is_subscription_line( \WC_Order_Item_Product $line, \WC_Order $order ): bool {
	if ( \WC_Subscriptions_Product::is_subscription( wcs_get_canonical_product_id( $line ) ) || wcs_order_contains_renewal( $order ) ) {
		return true;
	}
	foreach ( subscriptions_of_order( $order ) as $subscription ) {
		foreach ( $subscription->get_items( array( 'line_item', 'line_item_switched', 'line_item_pending_switch', 'line_item_removed' ) ) as $other ) {
			if ( $other->get_product_id() === $line->get_product_id() ) {
				return true;
			}
		}
	}
	return false;
}

function subscriptions_of_order( \WC_Order $order ): array {
	return wcs_get_subscriptions_for_order( $order, array( 'order_type' => 'any' ) );
}

function follow_subscriptions( array $subscriptions ): void {
	array_map( __NAMESPACE__ . '\follow_subscription', $subscriptions );
}

foreach ( array( 'woocommerce_after_subscription_object_save', 'woocommerce_subscription_date_updated', 'woocommerce_subscription_date_deleted' ) as $hook ) {
	add_action( $hook, __NAMESPACE__ . '\follow_subscription' );
}
foreach ( array( 'woocommerce_subscription_trashed', 'woocommerce_subscription_deleted' ) as $hook ) {
	add_action( $hook, fn( $id ) => set_grant( "subscription_$id", 0, null ) );
}
add_action( 'woocommerce_subscriptions_switch_completed', fn( $order ) => follow_subscriptions( subscriptions_of_order( $order ) ) );
add_action( 'shopsync_directory_order_followed', fn( $order ) => follow_subscriptions( subscriptions_of_order( $order ) ) );
add_action( 'shopsync_directory_recheck', fn( $user_id ) => follow_subscriptions( wcs_get_users_subscriptions( $user_id ) ) );
add_filter( 'shopsync_directory_line_length', fn( $length, $line, $order ) => is_subscription_line( $line, $order ) ? NO_OWN_LENGTH : $length, 10, 3 );
