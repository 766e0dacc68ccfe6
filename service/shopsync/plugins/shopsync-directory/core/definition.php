<?php
/** The definition: the directory's labels, taxonomies and fields. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** The JSON that staff saved on the shop. */
const DEFINITION_OPTION = 'shopsync_directory_definition';
/** The last definition that passed the check. */
const LAST_GOOD_OPTION = 'shopsync_directory_last_good';

final class Definition {
	private static $current = null;
	/** Why the last good definition is in use, or ''. */
	public static $error = '';

	public static function get(): array {
		if ( null === self::$current ) {
			self::$current = self::load();
		}
		return self::$current;
	}

	/** Makes the next call read it again. */
	public static function forget(): void {
		self::$current = null;
		self::$error   = '';
	}

	private static function load(): array {
		try {
			$definition = check_definition( apply_filters( 'shopsync_directory_definition', parse_definition( definition_text() ) ) );
		} catch ( BadDefinition $bad ) {
			// The default might show a field that this site keeps to its staff.
			self::$error = $bad->getMessage();
			return get_option( LAST_GOOD_OPTION ) ?: check_definition( default_definition() );
		}
		update_option( LAST_GOOD_OPTION, $definition, true );
		return $definition;
	}
}

/** The definition in force, with every optional key filled in. Call it from `init` on, when themes have added their filters. */
function definition(): array {
	return Definition::get();
}

function label( string $name ): string {
	return definition()['labels'][ $name ];
}

/** The fields that members edit and visitors see, by meta key. */
function public_fields(): array {
	return array_filter( definition()['fields'], fn( $field ) => ! $field['admin_only'] );
}

function default_definition_text(): string {
	return file_get_contents( dirname( PLUGIN_FILE ) . '/definition.json' );
}

function default_definition(): array {
	return json_decode( default_definition_text(), true );
}

function definition_text(): string {
	return get_option( DEFINITION_OPTION ) ?: default_definition_text();
}

/** A section that the JSON leaves out is the default's. */
function parse_definition( string $json ): array {
	$definition = json_decode( $json, true );
	if ( JSON_ERROR_NONE !== json_last_error() ) {
		/* translators: %s: PHP's description of the error */
		throw new BadDefinition( sprintf( __( 'It is not valid JSON (%s). Look for a missing or extra comma, quote or brace.', 'shopsync-directory' ), json_last_error_msg() ) );
	}
	return check_object( 'definition', $definition ) + default_definition();
}
