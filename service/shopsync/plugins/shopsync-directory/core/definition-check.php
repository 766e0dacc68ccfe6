<?php
/** Checks a definition, and fills in what it leaves out. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Their names and stored forms are ACF's, but for `phone`, which is its `text`. */
const FIELD_TYPES = array( 'text', 'textarea', 'email', 'url', 'phone', 'number', 'true_false', 'select', 'checkbox' );

/** Besides its query variables: what WordPress, WooCommerce and Polylang use, or a post has in the REST API. */
const RESERVED_TAXONOMIES = array(
	'acf', 'action', 'category', 'content', 'date', 'excerpt', 'guid', 'id', 'lang', 'language', 'link', 'link_category', 'meta',
	'modified', 'nav_menu', 'parent', 'password', 'post', 'post_format', 'post_tag', 'slug', 'status', 'tags', 'template', 'terms', 'type',
	PROFILE_TYPE,
);

final class BadDefinition extends \Exception {
	public static function at( string $path, string $problem ): self {
		return new self( "$path: $problem" );
	}
}

function check_definition( $definition ): array {
	$definition = check_keys( 'definition', $definition, array_fill_keys( array( 'labels', 'taxonomies', 'fields' ), array() ) );

	$definition['labels'] = check_keys( 'labels', $definition['labels'], default_definition()['labels'] );
	foreach ( $definition['labels'] as $name => $label ) {
		check_label( "labels.$name", $label );
	}
	foreach ( $definition['taxonomies'] as $name => $taxonomy ) {
		$definition['taxonomies'][ $name ] = check_taxonomy( (string) $name, $taxonomy );
	}
	foreach ( $definition['fields'] as $name => $field ) {
		$definition['fields'][ $name ] = check_field( (string) $name, $field );
	}
	return $definition;
}

function check_taxonomy( string $name, $taxonomy ): array {
	$path = "taxonomies.$name";
	check_name( $path, $name, 32 );
	$wordpress = new \WP();
	$reserved  = array_merge( RESERVED_TAXONOMIES, $wordpress->public_query_vars, $wordpress->private_query_vars );
	if ( in_array( $name, $reserved, true ) || preg_match( '/^(pa|product|wp)_/', $name ) ) {
		throw BadDefinition::at( $path, __( 'WordPress or a plugin uses this name. Choose another.', 'shopsync-directory' ) );
	}
	$taxonomy = check_keys( $path, $taxonomy, array( 'label' => '', 'plural' => '' ) );
	check_label( "$path.label", $taxonomy['label'] );
	$taxonomy['plural'] = $taxonomy['plural'] ?: $taxonomy['label'];
	return $taxonomy;
}

function check_field( string $name, $field ): array {
	$path = "fields.$name";
	check_name( $path, $name, 64 );
	$field = check_keys( $path, $field, array( 'label' => '', 'type' => 'text', 'help' => '', 'choices' => array(), 'required' => false, 'admin_only' => false ) );
	check_label( "$path.label", $field['label'] );
	if ( ! in_array( $field['type'], FIELD_TYPES, true ) ) {
		/* translators: %s: a list of types */
		throw BadDefinition::at( "$path.type", sprintf( __( 'It must be one of %s.', 'shopsync-directory' ), implode( ', ', FIELD_TYPES ) ) );
	}
	if ( in_array( $field['type'], array( 'select', 'checkbox' ), true ) && array_values( $field['choices'] ) === $field['choices'] ) {
		throw BadDefinition::at( "$path.choices", __( 'Give each value with its label, such as {"online": "Online"}.', 'shopsync-directory' ) );
	}
	foreach ( $field['choices'] as $value => $label ) {
		check_label( "$path.choices.$value", $label );
	}
	if ( $field['required'] && $field['admin_only'] ) {
		throw BadDefinition::at( $path, __( 'An admin-only field cannot be required, since members cannot fill it in.', 'shopsync-directory' ) );
	}
	return $field;
}

/** Allows only the keys of $defaults, each with its default's type: a misspelt "admin_only" must not publish a field. */
function check_keys( string $path, $given, array $defaults ): array {
	$expected = array(
		'string'  => __( 'It must be text in quotes.', 'shopsync-directory' ),
		'boolean' => __( 'It must be true or false, without quotes.', 'shopsync-directory' ),
		'array'   => __( 'It must be an object, in braces.', 'shopsync-directory' ),
	);
	foreach ( check_object( $path, $given ) as $key => $value ) {
		if ( ! isset( $defaults[ $key ] ) ) {
			/* translators: %s: a list of keys */
			throw BadDefinition::at( "$path.$key", sprintf( __( 'There is no such key. The keys are %s.', 'shopsync-directory' ), implode( ', ', array_keys( $defaults ) ) ) );
		}
		if ( gettype( $value ) !== gettype( $defaults[ $key ] ) ) {
			throw BadDefinition::at( "$path.$key", $expected[ gettype( $defaults[ $key ] ) ] );
		}
	}
	return array_merge( $defaults, $given );
}

function check_object( string $path, $given ): array {
	if ( ! is_array( $given ) ) {
		throw BadDefinition::at( $path, __( 'It must be an object, in braces.', 'shopsync-directory' ) );
	}
	return $given;
}

function check_name( string $path, string $name, int $longest ): void {
	if ( ! preg_match( '/^[a-z][a-z0-9_]*$/D', $name ) || strlen( $name ) > $longest ) {
		/* translators: %d: a number of characters */
		throw BadDefinition::at( $path, sprintf( __( 'A name begins with a letter, and has up to %d small letters, digits and underscores.', 'shopsync-directory' ), $longest ) );
	}
}

function check_label( string $path, $label ): void {
	// WordPress prints the labels of post types and taxonomies as HTML.
	if ( ! is_string( $label ) || '' === trim( $label ) || preg_match( '/<[a-z\/!]/i', $label ) ) {
		throw BadDefinition::at( $path, __( 'It needs a label in plain text.', 'shopsync-directory' ) );
	}
}
