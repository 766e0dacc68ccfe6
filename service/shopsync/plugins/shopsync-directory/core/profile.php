<?php
/** Reads a profile. The values are plain post meta in ACF's form, so they read the same with ACF and without. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** What a visitor may see of a profile: as it is stored, or as a member's draft would make it. */
final class Profile {
	public $id = 0;
	/** Plain text. */
	public $name = '';
	/** HTML, as in post_content. */
	public $about = '';
	/** An attachment's ID, or 0. */
	public $photo = 0;
	/** The value of each public field, by name. See field_value(). */
	public $fields = array();
	/** A list of WP_Term for each taxonomy, by name. */
	public $terms = array();

	public static function of( \WP_Post $post ): self {
		$profile        = new self();
		$profile->id    = $post->ID;
		$profile->name  = html_to_text( $post->post_title );
		$profile->about = $post->post_content;
		$profile->photo = (int) get_post_thumbnail_id( $post );
		foreach ( public_fields() as $name => $field ) {
			$profile->fields[ $name ] = field_value( $field, get_post_meta( $post->ID, $name, true ) );
		}
		foreach ( array_keys( definition()['taxonomies'] ) as $taxonomy ) {
			$terms                       = get_the_terms( $post, $taxonomy );
			$profile->terms[ $taxonomy ] = is_array( $terms ) ? $terms : array();
		}
		return $profile;
	}
}

/** A stored value as plain text: a list for a checkbox, '1', '0' or '' for true_false, else a string. */
function field_value( array $field, $stored ) {
	$texts = array_map( 'strval', array_filter( (array) $stored, 'is_scalar' ) );
	$texts = array_values( array_filter( $texts, 'strlen' ) );
	return 'checkbox' === $field['type'] ? $texts : implode( ', ', $texts );
}
