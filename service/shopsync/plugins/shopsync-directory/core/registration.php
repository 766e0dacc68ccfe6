<?php
/** Registers the post types, taxonomies, public fields and status. Each role adjusts them through the filters. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const REWRITE_OPTION = 'shopsync_directory_rewrite';

function register_directory(): void {
	register_profile_type();
	foreach ( definition()['taxonomies'] as $name => $taxonomy ) {
		register_profile_taxonomy( $name, $taxonomy );
	}
	foreach ( public_fields() as $name => $field ) {
		register_public_field( $name, $field );
	}
	register_expired_status();
	register_definition_type();
}

function register_profile_type(): void {
	$arguments = array(
		'labels'           => array(
			'name'           => label( 'plural' ),
			'singular_name'  => label( 'singular' ),
			'featured_image' => label( 'photo' ),
		) + action_labels( label( 'singular' ), label( 'plural' ) ),
		'public'           => true,
		'show_in_rest'     => true,
		'menu_icon'        => 'dashicons-id',
		'supports'         => array( 'title', 'editor', 'thumbnail', 'custom-fields' ),
		'rewrite'          => array( 'with_front' => false ),
		'delete_with_user' => false,
	);
	register_post_type( PROFILE_TYPE, apply_filters( 'shopsync_directory_post_type_args', $arguments ) );
}

function register_profile_taxonomy( string $name, array $taxonomy ): void {
	$arguments = array(
		'labels'       => array(
			'name'          => $taxonomy['plural'],
			'singular_name' => $taxonomy['label'],
		) + action_labels( $taxonomy['label'], $taxonomy['plural'] ),
		'hierarchical' => true,
		'public'       => false,
		'show_ui'      => true,
		'show_in_rest' => true,
		'rewrite'      => false,
	);
	register_taxonomy( $name, PROFILE_TYPE, apply_filters( 'shopsync_directory_taxonomy_args', $arguments, $name ) );
}

function action_labels( string $singular, string $plural ): array {
	return array(
		/* translators: %s: a label, such as Practitioner or Specialty */
		'add_new_item' => sprintf( __( 'Add %s', 'shopsync-directory' ), $singular ),
		/* translators: %s: a label, such as Practitioner or Specialty */
		'edit_item'    => sprintf( __( 'Edit %s', 'shopsync-directory' ), $singular ),
		/* translators: %s: a label, such as Practitioners or Specialties */
		'search_items' => sprintf( __( 'Search %s', 'shopsync-directory' ), $plural ),
		'not_found'    => __( 'None found.', 'shopsync-directory' ),
	);
}

/** Admin-only fields are never registered, so the REST API knows nothing of them. */
function register_public_field( string $name, array $field ): void {
	$is_list = 'checkbox' === $field['type'];
	register_post_meta(
		PROFILE_TYPE,
		$name,
		array(
			'single'       => true,
			'type'         => $is_list ? 'array' : 'string',
			'show_in_rest' => $is_list ? array( 'schema' => array( 'items' => array( 'type' => 'string' ) ) ) : true,
		)
	);
}

function register_expired_status(): void {
	register_post_status(
		EXPIRED,
		array(
			'label'               => __( 'Membership expired', 'shopsync-directory' ),
			/* translators: %s: a number of profiles */
			'label_count'         => _n_noop( 'Membership expired <span class="count">(%s)</span>', 'Membership expired <span class="count">(%s)</span>', 'shopsync-directory' ),
			'protected'           => true,
			// Or the REST API's `status=any` would leave these out. Visitors' searches find only public statuses.
			'exclude_from_search' => false,
		)
	);
}

/** The type of the one post that carries the definition's public part from the shop to the showcase. */
function register_definition_type(): void {
	$arguments = array(
		'label'            => __( 'Directory definition', 'shopsync-directory' ),
		'public'           => false,
		'show_in_rest'     => true,
		'supports'         => array( 'title', 'editor', 'custom-fields' ),
		'rewrite'          => false,
		'can_export'       => false,
		'delete_with_user' => false,
		'capability_type'  => 'page',
		'map_meta_cap'     => true,
	);
	register_post_type( DEFINITION_TYPE, apply_filters( 'shopsync_directory_definition_type_args', $arguments ) );
	register_post_meta( DEFINITION_TYPE, 'definition', array( 'single' => true, 'type' => 'string', 'show_in_rest' => true ) );
}

/** The role and the definition can change without an activation, so the addresses are compared on each request. */
function refresh_addresses(): void {
	$type    = get_post_type_object( PROFILE_TYPE );
	$rewrite = array( $type->rewrite, $type->has_archive, wp_list_pluck( get_object_taxonomies( PROFILE_TYPE, 'objects' ), 'rewrite' ) );
	if ( update_option( REWRITE_OPTION, md5( wp_json_encode( apply_filters( 'shopsync_directory_addresses', $rewrite ) ) ), true ) ) {
		flush_rewrite_rules( false );
	}
}

/** WordPress makes its rules anew when it next needs them. */
function forget_addresses(): void {
	delete_option( REWRITE_OPTION );
	delete_option( 'rewrite_rules' );
}

if ( role() ) {
	// After the default priority, so that it replaces what a theme registered under the same names.
	add_action( 'init', __NAMESPACE__ . '\register_directory', 11 );
	add_action( 'wp_loaded', __NAMESPACE__ . '\refresh_addresses' );
	add_action( 'after_setup_theme', fn() => add_theme_support( 'post-thumbnails', array( PROFILE_TYPE ) ), 20 );
}
register_deactivation_hook( PLUGIN_FILE, __NAMESPACE__ . '\forget_addresses' );
