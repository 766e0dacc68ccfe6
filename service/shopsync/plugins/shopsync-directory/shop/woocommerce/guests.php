<?php
/** Gives each buyer of a membership an account, without which there is no My Account. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

function cart_has_membership(): bool {
	$lines = did_action( 'wp_loaded' ) && WC()->cart ? WC()->cart->get_cart() : array();
	return (bool) array_filter( $lines, fn( $line ) => is_membership_product( $line['product_id'] ) );
}

/** For an order that passed no checkout, such as one by staff: the ID of the user with its email, or 0. */
function account_for_guest( \WC_Order $order, bool $may_create ): int {
	$email = $order->get_billing_email();
	if ( 'yes' === $order->get_meta( '_anonymized' ) ) {
		return 0;
	}
	$user_id = $email ? email_exists( $email ) : false;
	if ( $user_id || ! $may_create ) {
		return (int) $user_id;
	}
	// WooCommerce mails a link with which to set the password.
	$user_id = wc_create_new_customer( $email, '', '', array( 'first_name' => $order->get_billing_first_name(), 'last_name' => $order->get_billing_last_name() ) );
	if ( is_wp_error( $user_id ) ) {
		$order->add_order_note( __( 'No directory profile was made, because no account could be made for the billing email. Choose a customer for this order.', 'shopsync-directory' ) );
		return 0;
	}
	return $user_id;
}

add_filter( 'woocommerce_checkout_registration_required', fn( $required ) => $required || cart_has_membership() );
add_filter( 'woocommerce_checkout_registration_enabled', fn( $enabled ) => $enabled || cart_has_membership() );
