<?php
// A must-use plugin for the membership suites: a stand-in for a card gateway, and what that gateway and cron would call.
add_action(
	'woocommerce_init',
	function () {
		class Card_Gateway extends WC_Payment_Gateway {
			public function __construct() {
				$this->id       = 'card';
				$this->title    = 'Card';
				$this->enabled  = 'yes';
				$features       = array( 'cancellation', 'suspension', 'reactivation', 'amount_changes', 'date_changes', 'payment_method_change', 'payment_method_change_customer' );
				$this->supports = array_merge( array( 'products', 'subscriptions', 'multiple_subscriptions' ), preg_replace( '/^/', 'subscription_', $features ) );
			}

			/** The customer's note says what the bank does. */
			public function process_payment( $id ) {
				$order = wc_get_order( $id );
				if ( 'answers later' !== $order->get_customer_note() ) {
					$order->payment_complete();
				}
				WC()->cart->empty_cart();
				return array( 'result' => 'success', 'redirect' => $this->get_return_url( $order ) );
			}
		}
		add_filter( 'woocommerce_payment_gateways', fn( $gateways ) => array_merge( $gateways, array( 'Card_Gateway' ) ) );
	},
	0
);

// The directory reads only the documented posts of WooCommerce Memberships, which a test writes in that plugin's place.
if ( 'yes' === get_option( 'live_has_memberships' ) ) {
	function wc_memberships() {
	}
}

// Subscriptions charges nothing on what it takes for a staging site.
add_filter( 'woocommerce_subscriptions_is_duplicate_site', '__return_false' );

add_action(
	'woocommerce_scheduled_subscription_payment_card',
	fn( $amount, $order ) => 'declines renewals' === $order->get_customer_note() ? $order->update_status( 'failed' ) : $order->payment_complete(),
	10,
	2
);

add_action(
	'rest_api_init',
	function () {
		$routes = array(
			'paid'    => fn( $request ) => wc_get_order( $request['id'] )->payment_complete(),
			'paid-at' => function ( $request ) {
				$order = wc_get_order( $request['id'] );
				$order->set_date_paid( $request['time'] );
				return $order->save();
			},
			'renewal' => fn( $request ) => do_action( 'woocommerce_scheduled_subscription_payment', $request['id'] ),
			'post'    => fn( $request ) => wp_insert_post( $request->get_json_params() ),
			'options' => fn( $request ) => array_map( 'update_option', array_keys( $request->get_json_params() ), $request->get_json_params() ),
		);
		foreach ( $routes as $name => $callback ) {
			register_rest_route( 'live', $name, array( 'methods' => 'POST', 'callback' => $callback, 'permission_callback' => fn() => current_user_can( 'manage_options' ) ) );
		}
	}
);
