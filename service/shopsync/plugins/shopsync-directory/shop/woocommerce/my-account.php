<?php
/** The profile's page in My Account. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const ENDPOINT = 'practitioner-profile';

function add_account_menu_item( array $items ): array {
	$logout = array_intersect_key( $items, array( 'customer-logout' => true ) );
	return array_diff_key( $items, $logout ) + array( ENDPOINT => label( 'profile' ) ) + $logout;
}

function membership_links(): string {
	$link  = fn( $product ) => sprintf( '<li><a href="%s">%s</a></li>', esc_url( $product->get_permalink() ), esc_html( $product->get_name() ) );
	$links = implode( '', array_map( $link, membership_products() ) );
	return $links ? "<ul>$links</ul>" : '';
}

function invite_buyer( $order_id ): void {
	$order = wc_get_order( $order_id );
	if ( ! $order || ! membership_lines( $order ) ) {
		return;
	}
	$text = is_paid_for( $order ) ? __( 'You can now edit your profile:', 'shopsync-directory' ) : __( 'Once your payment has arrived, you can edit your profile:', 'shopsync-directory' );
	printf( '<p>%s <a href="%s">%s</a></p>', esc_html( $text ), esc_url( wc_get_account_endpoint_url( ENDPOINT ) ), esc_html( label( 'profile' ) ) );
}

// WooCommerce registers an endpoint for each of its query variables.
add_filter( 'woocommerce_get_query_vars', fn( $variables ) => $variables + array( ENDPOINT => ENDPOINT ) );
add_filter( 'shopsync_directory_addresses', fn( $addresses ) => array_merge( $addresses, array( ENDPOINT ) ) );
add_filter( 'woocommerce_account_menu_items', __NAMESPACE__ . '\add_account_menu_item' );
add_filter( 'woocommerce_endpoint_' . ENDPOINT . '_title', fn() => esc_html( label( 'profile' ) ) );
add_action( 'woocommerce_account_' . ENDPOINT . '_endpoint', fn() => print( member_page_html() ) );
add_filter( 'shopsync_directory_membership_links', __NAMESPACE__ . '\membership_links' );
add_action( 'woocommerce_thankyou', __NAMESPACE__ . '\invite_buyer', 5 );
