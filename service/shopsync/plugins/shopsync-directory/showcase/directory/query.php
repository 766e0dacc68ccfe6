<?php
/** Finds the published profiles that match a search and filters. Nothing is cached, so nothing hidden can linger. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** Each condition is a subquery. WordPress's own would join a table for each filter and field, and then have to group the rows. */
final class ProfileQuery {
	private const MOST_WORDS = 6;
	/** The WP_Query variable that carries our conditions. */
	private const CONDITIONS = 'shopsync_directory_conditions';

	private $conditions = array();

	/** Keeps the profiles that have this term, or one below it. A slug that no term has leaves none. */
	public function in_term( string $taxonomy, string $slug ): void {
		$term               = get_term_by( 'slug', $slug, $taxonomy );
		$this->conditions[] = self::has_any_term( $term ? array( $term ) : array() );
	}

	/** Keeps the profiles that have each word: in their name, text, public fields or terms. */
	public function with_words( string $search ): void {
		global $wpdb;
		$words = array_unique( preg_split( '/[\s,]+/u', $search, -1, PREG_SPLIT_NO_EMPTY ) ?: array() );
		foreach ( array_slice( $words, 0, self::MOST_WORDS ) as $word ) {
			$terms  = get_terms( array( 'taxonomy' => array_keys( definition()['taxonomies'] ), 'name__like' => esc_html( $word ), 'hide_empty' => false ) );
			$places = array(
				self::holds( "$wpdb->posts.post_title", $word, text_to_html( $word ) ),
				self::has_any_term( definition()['taxonomies'] && is_array( $terms ) ? $terms : array() ),
				self::holds( "$wpdb->posts.post_content", $word, text_to_html( $word ) ),
				self::has_in_field( $word ),
			);

			$this->conditions[] = '(' . implode( ' OR ', $places ) . ')';
		}
	}

	/** SQL for a column's holding any of these spellings. A phone types a curly apostrophe where a keyboard types a straight one. */
	private static function holds( string $column, string ...$spellings ): string {
		global $wpdb;
		$like = fn( $text ) => sql_like( $column, '%' . str_replace( array( "'", '’' ), '_', $wpdb->esc_like( $text ) ) . '%' );
		return '(' . implode( ' OR ', array_map( $like, array_unique( $spellings ) ) ) . ')';
	}

	private static function has_any_term( array $terms ): string {
		global $wpdb;
		$ids = array();
		foreach ( $terms as $term ) {
			array_push( $ids, $term->term_id, ...get_term_children( $term->term_id, $term->taxonomy ) );
		}
		if ( ! $ids ) {
			return 'FALSE';
		}
		$links = $wpdb->get_col( "SELECT term_taxonomy_id FROM $wpdb->term_taxonomy WHERE term_id IN (" . implode( ',', wp_parse_id_list( $ids ) ) . ')' );
		return "$wpdb->posts.ID IN (SELECT object_id FROM $wpdb->term_relationships WHERE term_taxonomy_id IN (" . implode( ',', $links ?: array( 0 ) ) . '))';
	}

	private static function has_in_field( string $word ): string {
		global $wpdb;
		$matches = array();
		foreach ( public_fields() as $name => $field ) {
			foreach ( self::value_conditions( $field, $word ) as $condition ) {
				$matches[] = $wpdb->prepare( '(meta_key = %s', $name ) . " AND $condition)";
			}
		}
		return $matches ? "$wpdb->posts.ID IN (SELECT post_id FROM $wpdb->postmeta WHERE " . implode( ' OR ', $matches ) . ')' : 'FALSE';
	}

	/** A visitor sees a choice's label, whereas its value is stored, and for a checkbox in a serialised list. */
	private static function value_conditions( array $field, string $word ): array {
		global $wpdb;
		if ( ! in_array( $field['type'], array( 'select', 'checkbox', 'true_false' ), true ) ) {
			return array( self::holds( 'meta_value', $word ) );
		}
		$conditions = array();
		foreach ( $field['choices'] as $value => $label ) {
			if ( preg_match( '/' . preg_quote( remove_accents( $word ), '/' ) . '/iu', remove_accents( $label ) ) ) {
				$conditions[] = 'select' === $field['type'] ? $wpdb->prepare( 'meta_value = %s', $value ) : self::holds( 'meta_value', "\"$value\"" );
			}
		}
		return $conditions;
	}

	/** One page, by name. A page past the end gives the last one, since profiles may have left since it was linked to. */
	public function page( int $number, int $size ): ResultPage {
		$query = $this->run( $number, $size );
		if ( ! $query->posts && $number > 1 ) {
			$number = max( 1, (int) $this->run( 1, $size )->max_num_pages );
			$query  = $this->run( $number, $size );
		}
		_prime_post_caches( $query->posts );
		$page           = new ResultPage();
		$page->profiles = array_map( fn( $id ) => Profile::of( get_post( $id ) ), $query->posts );
		$page->total    = (int) $query->found_posts;
		$page->number   = $number;
		$page->last     = (int) $query->max_num_pages;
		_prime_post_caches( array_filter( array_column( $page->profiles, 'photo' ) ), false );
		return $page;
	}

	private function run( int $number, int $size ): \WP_Query {
		return new \WP_Query(
			array(
				'post_type'      => PROFILE_TYPE,
				'post_status'    => 'publish',
				'has_password'   => false,
				'orderby'        => array( 'title' => 'ASC', 'ID' => 'ASC' ),
				'paged'          => $number,
				'posts_per_page' => $size,
				'fields'         => 'ids',
				'cache_results'  => false,
				self::CONDITIONS => $this->conditions,
			)
		);
	}

	public static function add_conditions( string $where, \WP_Query $query ): string {
		return implode( ' AND ', array( $where, ...$query->get( self::CONDITIONS, array() ) ) );
	}
}

final class ResultPage {
	public $profiles;
	/** How many profiles match, on all pages. */
	public $total;
	public $number;
	public $last;
}

/** The IDs of the terms that a published profile has, as keys. A term's stored count can lag behind, or count hidden profiles. */
function terms_in_use( array $taxonomies ): array {
	global $wpdb;
	if ( ! $taxonomies ) {
		return array();
	}
	$names = implode( ',', array_fill( 0, count( $taxonomies ), '%s' ) );
	// With LIMIT, the server stops at each term's first profile.
	$query = "SELECT term_id FROM $wpdb->term_taxonomy term WHERE taxonomy IN ($names) AND (
		SELECT 1 FROM $wpdb->term_relationships link STRAIGHT_JOIN $wpdb->posts ON ID = object_id
		WHERE link.term_taxonomy_id = term.term_taxonomy_id AND post_type = %s AND post_status = 'publish' AND post_password = '' LIMIT 1)";
	return array_flip( $wpdb->get_col( $wpdb->prepare( $query, array( ...$taxonomies, PROFILE_TYPE ) ) ) );
}

add_filter( 'posts_where', array( ProfileQuery::class, 'add_conditions' ), 10, 2 );
