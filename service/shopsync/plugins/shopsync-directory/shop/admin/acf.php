<?php
/** Makes the definition's fields ACF's own, for its editor and for get_field(). */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const ACF_GROUP = 'group_directory_profile';

function register_acf_group(): void {
	$fields = definition()['fields'];
	acf_add_local_field_group(
		array(
			'key'          => ACF_GROUP,
			'title'        => label( 'profile' ),
			'fields'       => array_map( __NAMESPACE__ . '\acf_field', array_keys( $fields ), $fields ),
			'location'     => array( array( array( 'param' => 'post_type', 'operator' => '==', 'value' => PROFILE_TYPE ) ) ),
			'show_in_rest' => false,
		)
	);
}

function acf_field( string $name, array $field ): array {
	return array(
		'key'          => acf_key( $name ),
		'name'         => $name,
		'label'        => $field['label'],
		'type'         => 'phone' === $field['type'] ? 'text' : $field['type'],
		'instructions' => esc_html( help_for_staff( $field ) ),
		'choices'      => $field['choices'],
		'allow_null'   => true,
	);
}

/** Beside each value ACF keeps its field's key, which may be missing, or that of a field that is gone. */
function mend_acf_reference( $reference, $name, $post_id ) {
	$is_ours = is_numeric( $post_id ) && PROFILE_TYPE === get_post_type( $post_id ) && isset( definition()['fields'][ $name ] );
	return $is_ours && ! ( $reference && acf_get_field( $reference ) ) ? acf_key( $name ) : $reference;
}

/** ACF is about to show a field. False leaves it out. */
function prepare_acf_field( $field ) {
	if ( ! $field || ACF_GROUP !== ( $field['parent'] ?? '' ) ) {
		return $field;
	}
	return in_array( $field['_name'], names_in_own_acf_groups(), true ) ? false : with_stored_choices( $field, field_value( $field, $field['value'] ) );
}

/** A site that already edits a field in a group of its own keeps doing so. */
function names_in_own_acf_groups(): array {
	$names = array();
	foreach ( acf_get_field_groups( array( 'post_id' => get_the_ID(), 'post_type' => PROFILE_TYPE ) ) as $group ) {
		if ( ACF_GROUP !== $group['key'] ) {
			$names = array_merge( $names, wp_list_pluck( acf_get_fields( $group ), 'name' ) );
		}
	}
	return $names;
}

/** ACF's switch has no third position, and would state "No" for a member who stated nothing. Null stores nothing. */
function keep_unstated( $value, $post_id, array $field ) {
	$is_ours = ACF_GROUP === ( $field['parent'] ?? '' );
	return $is_ours && ! $value && '' === get_post_meta( $post_id, $field['name'], true ) ? null : $value;
}

add_action( 'init', __NAMESPACE__ . '\register_acf_group', 12 );
add_filter( 'acf/load_reference', __NAMESPACE__ . '\mend_acf_reference', 10, 3 );
add_filter( 'acf/prepare_field', __NAMESPACE__ . '\prepare_acf_field' );
add_filter( 'acf/update_value/type=true_false', __NAMESPACE__ . '\keep_unstated', 20, 3 );
