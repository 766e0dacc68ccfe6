<?php
/** What needs WooCommerce. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

require __DIR__ . '/products.php';
require __DIR__ . '/product-screen.php';
require __DIR__ . '/orders.php';
require __DIR__ . '/guests.php';
require __DIR__ . '/my-account.php';

if ( class_exists( 'WC_Subscriptions' ) || class_exists( 'WC_Subscriptions_Core_Plugin', false ) ) {
	require __DIR__ . '/subscriptions.php';
}
if ( function_exists( 'wc_memberships' ) ) {
	require __DIR__ . '/memberships.php';
}
