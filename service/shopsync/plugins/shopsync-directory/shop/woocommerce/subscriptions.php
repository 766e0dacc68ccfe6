<?php
/** Turns the subscriptions of WooCommerce Subscriptions into grants. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Loads it again, since the object that was saved may be out of date. */
function follow_subscription( \WC_Subscription $saved ): void {
	$subscription = wcs_get_subscription( $saved->get_id() );
	if ( $subscription ) {
		set_grant( 'subscription_' . $subscription->get_id(), $subscription->get_customer_id(), subscription_grant( $subscription ) );
	}
}

function subscription_grant( \WC_Subscription $subscription ): ?array {
	$lines = array_filter( membership_lines( $subscription ), fn( $line ) => ! apply_filters( 'shopsync_directory_has_plan', false, $line ) );
	$end   = $subscription->get_time( 'end' );
	// One that has ended keeps its grant, since a length that was bought meanwhile began at its end.
	$has_ended = $subscription->has_status( array( 'cancelled', 'expired', 'switched' ) ) && $end && $end <= time();
	$is_live   = $subscription->has_status( array( 'active', 'pending-cancel' ) );
	if ( ! $lines || ! ( $is_live || $has_ended ) ) {
		return null;
	}
	// Not the next payment's date: a late cron must not hide a member who would have paid.
	$until  = $end ?: FOREVER;
	$unpaid = latest_orders_without_money( $subscription );
	if ( $unpaid ) {
		if ( array_filter( $unpaid, fn( $order ) => ! $order->get_meta( '_subscription_renewal_early' ) ) ) {
			return null;
		}
		// An early renewal is for a period that is still to come. The one before it was paid for.
		$periods = count( $unpaid ) * $subscription->get_billing_interval();
		$until   = strtotime( "-$periods {$subscription->get_billing_period()}", $subscription->get_time( 'next_payment' ) ?: $end );
	}
	foreach ( $lines as $line ) {
		wc_update_order_item_meta( $line->get_id(), LENGTH_META, NO_OWN_LENGTH );
	}
	return array( 'start' => $subscription->get_time( 'start' ), 'until' => $until );
}

/** The orders since the last real payment that Subscriptions counts as payments all the same. */
function latest_orders_without_money( \WC_Subscription $subscription ): array {
	$ids = $subscription->get_related_orders( 'ids', array( 'parent', 'renewal' ) );
	rsort( $ids );
	$orders = array();
	foreach ( $ids as $id ) {
		$order = wc_get_order( $id );
		if ( $order && is_without_money( $order, $subscription ) ) {
			$orders[] = $order;
		} elseif ( $order && $order->is_paid() ) {
			break;
		}
	}
	return $orders;
}

/** A subscription stays live when its order is refunded or cancelled, and starts before cash on delivery has come. */
function is_without_money( \WC_Order $order, \WC_Subscription $subscription ): bool {
	if ( $order->is_paid() ) {
		$lines = membership_lines( $order );
		return ! is_paid_for( $order ) || ( $lines && ! array_filter( $lines, fn( $line ) => units_kept( $order, $line ) ) );
	}
	// Staff may waive a renewal by cancelling its unpaid order.
	$was_counted = $order->get_date_paid() || $order->get_id() === $subscription->get_parent_id();
	return $order->has_status( 'refunded' ) || ( $order->has_status( 'cancelled' ) && $was_counted );
}

/** In place of the memberships on sale, since buying one would start a second subscription. */
function unpaid_renewal_link( string $links ): string {
	foreach ( wcs_get_users_subscriptions( get_current_user_id() ) as $subscription ) {
		$order = $subscription->has_status( 'on-hold' ) && membership_lines( $subscription ) ? $subscription->get_last_order( 'all' ) : null;
		if ( $order && $order->needs_payment() ) {
			return sprintf( '<p><a href="%s">%s</a></p>', esc_url( $order->get_checkout_payment_url() ), esc_html__( 'Pay for your renewal', 'shopsync-directory' ) );
		}
	}
	return $links;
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

function follow_subscriptions_of( int $user_id ): void {
	$subscriptions = wcs_get_users_subscriptions( $user_id );
	follow_subscriptions( $subscriptions );
	// Each of these was trashed, deleted, or moved to another customer.
	foreach ( array_diff( source_ids( $user_id, 'subscription' ), array_keys( $subscriptions ) ) as $id ) {
		$subscription = wcs_get_subscription( $id );
		$subscription ? follow_subscription( $subscription ) : set_grant( "subscription_$id", 0, null );
	}
}

foreach ( array( 'woocommerce_after_subscription_object_save', 'woocommerce_subscription_date_updated', 'woocommerce_subscription_date_deleted' ) as $hook ) {
	add_action( $hook, __NAMESPACE__ . '\follow_subscription' );
}
foreach ( array( 'woocommerce_subscription_trashed', 'woocommerce_subscription_deleted' ) as $hook ) {
	add_action( $hook, fn( $id ) => set_grant( "subscription_$id", 0, null ) );
}
add_action( 'woocommerce_subscriptions_switch_completed', fn( $order ) => follow_subscriptions( subscriptions_of_order( $order ) ) );
add_action( 'shopsync_directory_order_followed', fn( $order ) => follow_subscriptions( subscriptions_of_order( $order ) ) );
add_action( 'shopsync_directory_recheck', __NAMESPACE__ . '\follow_subscriptions_of' );
add_filter( 'shopsync_directory_line_length', fn( $length, $line, $order ) => is_subscription_line( $line, $order ) ? NO_OWN_LENGTH : $length, 10, 3 );
add_filter( 'shopsync_directory_membership_links', __NAMESPACE__ . '\unpaid_renewal_link', 11 );
