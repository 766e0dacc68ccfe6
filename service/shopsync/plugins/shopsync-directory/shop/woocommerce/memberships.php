<?php
/** Turns the memberships of WooCommerce Memberships into grants. A plan counts if a membership product gives access to it. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

// It reads the posts, since that plugin's hooks miss a creation or a new end date, and its objects are cached for the request.
const USER_MEMBERSHIP_TYPE = 'wc_user_membership';
const STATUSES_WITH_ACCESS = array( 'wcm-active', 'wcm-complimentary', 'wcm-free_trial', 'wcm-pending' );

function plan_product_ids( int $plan_id ): array {
	return array_filter( array_map( 'intval', (array) get_post_meta( $plan_id, '_product_ids', true ) ) );
}

function has_plan( \WC_Order_Item_Product $line ): bool {
	foreach ( get_posts( array( 'post_type' => 'wc_membership_plan', 'numberposts' => -1 ) ) as $plan ) {
		if ( array_intersect( plan_product_ids( $plan->ID ), array( $line->get_product_id(), $line->get_variation_id() ) ) ) {
			return true;
		}
	}
	return false;
}

function follow_user_membership( $id ): void {
	$post = $id ? get_post( $id ) : null;
	if ( ! $post || USER_MEMBERSHIP_TYPE !== $post->post_type ) {
		return;
	}
	$source = "plan_$post->ID";
	$counts = holder_of( $source ) || array_filter( plan_product_ids( $post->post_parent ), __NAMESPACE__ . '\is_membership_product' );
	$grant  = null;
	if ( $counts && in_array( $post->post_status, STATUSES_WITH_ACCESS, true ) ) {
		$end   = get_post_meta( $post->ID, '_end_date', true );
		$grant = array( 'start' => (int) get_post_timestamp( $post ), 'until' => $end ? (int) strtotime( "$end UTC" ) : FOREVER );
	}
	set_grant( $source, (int) $post->post_author, $grant );
}

function follow_end_date( $meta_id, $id, $key ): void {
	if ( '_end_date' === $key ) {
		follow_user_membership( $id );
	}
}

function forget_user_membership( $id, $post ): void {
	if ( USER_MEMBERSHIP_TYPE === $post->post_type ) {
		set_grant( "plan_$id", 0, null );
	}
}

function follow_user_memberships_of( int $user_id ): void {
	$query = array( 'post_type' => USER_MEMBERSHIP_TYPE, 'post_status' => 'any', 'author' => $user_id, 'numberposts' => -1, 'fields' => 'ids' );
	foreach ( array_unique( array_merge( get_posts( $query ), source_ids( $user_id, 'plan' ) ) ) as $id ) {
		get_post( $id ) ? follow_user_membership( $id ) : set_grant( "plan_$id", 0, null );
	}
}

add_action( 'save_post_' . USER_MEMBERSHIP_TYPE, __NAMESPACE__ . '\follow_user_membership' );
foreach ( array( 'added', 'updated', 'deleted' ) as $event ) {
	add_action( "{$event}_post_meta", __NAMESPACE__ . '\follow_end_date', 10, 3 );
}
add_action( 'deleted_post', __NAMESPACE__ . '\forget_user_membership', 10, 2 );
add_action( 'shopsync_directory_recheck', __NAMESPACE__ . '\follow_user_memberships_of' );
add_filter( 'shopsync_directory_has_plan', fn( $has_plan, $line ) => has_plan( $line ), 10, 2 );
add_filter( 'shopsync_directory_line_length', fn( $length, $line ) => has_plan( $line ) ? NO_OWN_LENGTH : $length, 10, 2 );
