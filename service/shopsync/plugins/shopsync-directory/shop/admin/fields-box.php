<?php
/** The profile's fields in wp-admin, where there is no ACF. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

final class FieldsBox extends Box {
	protected function id(): string {
		return 'directory-fields';
	}

	protected function title(): string {
		return label( 'profile' );
	}

	protected function inputs( int $profile_id ): array {
		$inputs = array();
		foreach ( definition()['fields'] as $name => $field ) {
			$value                   = field_value( $field, get_post_meta( $profile_id, $name, true ) );
			$inputs[ "field_$name" ] = array( 'name' => $name, 'value' => $value, 'required' => false, 'help' => help_for_staff( $field ) ) + with_stored_choices( $field, $value );
		}
		return $inputs;
	}

	protected function store( int $profile_id, string $key, array $input, $value ): void {
		store_value( $profile_id, $input['name'], $input, $value );
	}
}

function help_for_staff( array $field ): string {
	return $field['admin_only'] ? trim( __( 'Only staff see this.', 'shopsync-directory' ) . ' ' . $field['help'] ) : $field['help'];
}
