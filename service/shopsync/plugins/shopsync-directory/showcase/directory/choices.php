<?php
/** What a visitor has asked the directory for, which is all in the page's address. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** An address such as `?find=anna&by_region=north&profiles_page=2`. The names are none of WordPress's own. */
final class Choices {
	public const SEARCH = 'find';
	public const FILTER = 'by_';
	public const PAGE   = 'profiles_page';

	private const LONGEST_TEXT = 200;
	private const LAST_PAGE    = 1000000;

	public $search;
	/** A term's slug by taxonomy, for each filter that is set. */
	public $slugs = array();
	public $page;

	/** Reads the request. A directory heeds only the search and the filters that it offers. */
	public function __construct( bool $has_search, array $taxonomies ) {
		$this->search = $has_search ? self::given( self::SEARCH ) : '';
		$this->page   = max( 1, min( self::LAST_PAGE, (int) self::given( self::PAGE ) ) );
		foreach ( $taxonomies as $taxonomy ) {
			if ( '' !== ( $slug = self::given( self::FILTER . $taxonomy ) ) ) {
				$this->slugs[ $taxonomy ] = $slug;
			}
		}
	}

	private static function given( string $name ): string {
		$text = is_string( $_GET[ $name ] ?? null ) ? wp_check_invalid_utf8( wp_unslash( $_GET[ $name ] ), true ) : '';
		return trim( mb_substr( $text, 0, self::LONGEST_TEXT ) );
	}

	public function is_narrowed(): bool {
		return '' !== $this->search || $this->slugs;
	}

	/** The parameters that say which page this is, such as `page_id` with plain permalinks. Others must not get into a cached page. */
	public static function page_parameters(): array {
		return array_filter( array_intersect_key( wp_unslash( $_GET ), array_flip( $GLOBALS['wp']->public_query_vars ) ), 'is_string' );
	}

	/** The relative address of this page with no search or filter. */
	public static function cleared_address(): string {
		return '?' . http_build_query( self::page_parameters(), '', '&' );
	}

	/** The relative address of a page of these results. */
	public function address( int $page ): string {
		$parameters = array( self::SEARCH => '' === $this->search ? null : $this->search );
		foreach ( $this->slugs as $taxonomy => $slug ) {
			$parameters[ self::FILTER . $taxonomy ] = $slug;
		}
		$parameters[ self::PAGE ] = $page > 1 ? $page : null;
		return '?' . http_build_query( self::page_parameters() + $parameters, '', '&' );
	}
}
