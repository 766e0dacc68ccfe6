<?php
/** A member's version of their profile, which visitors do not see until it is published. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

const DRAFT_META = '_directory_draft';

/**
 * Its values are by input: `name`, `about`, `field_NAME` for a public field and `terms_NAME` for a taxonomy.
 * Only what differs from the profile is stored, so a draft does not undo what staff change elsewhere meanwhile.
 */
final class Draft {
	/** What a member may fill in, each described like a field of the definition. */
	public $inputs = array();
	public $values;
	/** An attachment's ID, or 0. */
	public $photo;
	private $profile;
	private $profile_values;

	public function __construct( int $profile_id ) {
		$this->profile = Profile::of( get_post( $profile_id ) );
		$plain         = array( 'help' => '', 'choices' => array(), 'required' => false );

		$this->add( 'name', array( 'label' => label( 'name' ), 'type' => 'name', 'required' => true ) + $plain, $this->profile->name );
		$this->add( 'about', array( 'label' => label( 'about' ), 'type' => 'about' ) + $plain, html_to_text( $this->profile->about ) );
		foreach ( public_fields() as $name => $field ) {
			$this->add( "field_$name", with_stored_choices( $field, $this->profile->fields[ $name ] ), $this->profile->fields[ $name ] );
		}
		foreach ( definition()['taxonomies'] as $name => $taxonomy ) {
			$choices = term_choices( $name );
			if ( $choices ) {
				$chosen = array_map( 'strval', wp_list_pluck( $this->profile->terms[ $name ], 'term_id' ) );
				$this->add( "terms_$name", array( 'label' => $taxonomy['plural'], 'type' => 'checkbox', 'choices' => $choices ) + $plain, $chosen );
			}
		}

		$stored       = get_post_meta( $profile_id, DRAFT_META, true ) ?: array();
		$this->values = $this->profile_values;
		$this->photo  = $stored['photo'] ?? $this->profile->photo;
		foreach ( array_intersect_key( $stored, $this->inputs ) as $key => $value ) {
			// The definition or the terms may have changed since.
			$value                = field_value( $this->inputs[ $key ], $value );
			$this->values[ $key ] = is_array( $value ) ? array_values( array_intersect( $value, array_keys( $this->inputs[ $key ]['choices'] ) ) ) : $value;
		}
	}

	private function add( string $key, array $input, $value ): void {
		$this->inputs[ $key ]         = $input;
		$this->profile_values[ $key ] = $value;
	}

	/** Takes the values of the inputs from a request, and nothing else. */
	public function take( array $typed ): void {
		foreach ( array_intersect_key( $typed, $this->inputs ) as $key => $value ) {
			$this->values[ $key ] = clean_value( $this->inputs[ $key ], $value );
		}
	}

	/** By input. Only publishing needs the required ones. */
	public function errors( bool $to_publish ): array {
		$errors = array();
		foreach ( $this->inputs as $key => $input ) {
			$value          = $this->values[ $key ];
			$is_empty       = in_array( $value, array( '', array() ), true ) || ( 'true_false' === $input['type'] && '0' === $value );
			$errors[ $key ] = $to_publish && $input['required'] && $is_empty ? __( 'This is needed to publish.', 'shopsync-directory' ) : value_error( $input, $value );
		}
		return array_filter( $errors );
	}

	/** What differs from the profile, by input, and `photo`. */
	public function changes(): array {
		$changes = $this->photo === $this->profile->photo ? array() : array( 'photo' => $this->photo );
		foreach ( $this->values as $key => $value ) {
			$former = $this->profile_values[ $key ];
			if ( is_array( $value ) ? array_diff( $value, $former ) || array_diff( $former, $value ) : $value !== $former ) {
				$changes[ $key ] = $value;
			}
		}
		return $changes;
	}

	public function save(): void {
		if ( $this->changes() ) {
			update_post_meta( $this->profile->id, DRAFT_META, wp_slash( $this->changes() ) );
		} else {
			delete_post_meta( $this->profile->id, DRAFT_META );
		}
		delete_unused_photos( $this->profile->id );
	}

	public function discard(): void {
		$this->values = $this->profile_values;
		$this->photo  = $this->profile->photo;
		$this->save();
	}

	/** Writes it into the profile. The status comes last, so that no half-written profile is published. */
	public function apply( string $status ): void {
		$id      = $this->profile->id;
		$changes = $this->changes();
		$preview = $this->preview();
		foreach ( public_fields() as $name => $field ) {
			if ( isset( $changes[ "field_$name" ] ) ) {
				store_value( $id, $name, $field, $preview->fields[ $name ] );
			}
		}
		foreach ( $preview->terms as $name => $terms ) {
			if ( isset( $changes[ "terms_$name" ] ) ) {
				wp_set_object_terms( $id, wp_list_pluck( $terms, 'term_id' ), $name );
			}
		}
		set_photo( $id, $this->photo, $preview->name );
		$title = isset( $changes['name'] ) ? array( 'post_title' => text_to_html( $preview->name ) ) : array();
		write_profile_post( array( 'ID' => $id, 'post_status' => $status, 'post_content' => $preview->about ) + $title );
		delete_post_meta( $id, DRAFT_META );
		delete_unused_photos( $id );
	}

	/** The profile as publishing would leave it. */
	public function preview(): Profile {
		$preview        = clone $this->profile;
		$preview->name  = $this->values['name'];
		$preview->photo = $this->photo;
		// An unchanged text keeps the formatting that staff gave it.
		if ( isset( $this->changes()['about'] ) ) {
			$preview->about = text_to_paragraphs( $this->values['about'] );
		}
		foreach ( array_keys( $preview->fields ) as $name ) {
			$preview->fields[ $name ] = $this->values[ "field_$name" ];
		}
		foreach ( array_keys( $preview->terms ) as $name ) {
			$preview->terms[ $name ] = array_map( fn( $id ) => get_term( (int) $id ), $this->values[ "terms_$name" ] ?? array() );
		}
		return $preview;
	}
}

/** Labels by term ID, each with its ancestors, such as "Therapy › Speech". */
function term_choices( string $taxonomy ): array {
	$choices = array();
	foreach ( get_terms( array( 'taxonomy' => $taxonomy, 'hide_empty' => false, 'update_term_meta_cache' => false ) ) as $term ) {
		$path                      = get_term_parents_list( $term->term_id, $taxonomy, array( 'link' => false, 'separator' => "\n" ) );
		$choices[ $term->term_id ] = str_replace( "\n", ' › ', html_to_text( $path ) );
	}
	asort( $choices, SORT_NATURAL | SORT_FLAG_CASE );
	return $choices;
}
