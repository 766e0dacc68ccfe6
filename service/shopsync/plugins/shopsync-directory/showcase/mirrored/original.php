<?php
/** Tells a mirrored post from the site's own, and where its original is. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

/** What shopsync notes on a mirror, as JSON in an option: the shop's address, and what is left to this site's staff. */
final class MirrorNote {
	/** By the mirror's `source` setting, which is '' unless several shops write here. */
	private static $notes = null;

	/** It asks the database, since no object cache hears of shopsync's writing the option. */
	private static function all(): array {
		global $wpdb;
		if ( null === self::$notes ) {
			self::$notes = array();
			$rows        = $wpdb->get_results( "SELECT option_name, option_value FROM $wpdb->options WHERE option_name LIKE 'shopsync_mirror%'" );
			foreach ( $rows as $row ) {
				if ( preg_match( '/^shopsync_mirror(?:_(.+))?$/', $row->option_name, $match ) ) {
					self::$notes[ $match[1] ?? '' ] = (array) json_decode( $row->option_value, true );
				}
			}
		}
		return self::$notes;
	}

	public static function of( string $source ): array {
		return self::all()[ $source ] ?? array();
	}

	public static function post_type_of( string $collection ): ?string {
		foreach ( self::all() as $note ) {
			if ( isset( $note['collections'][ $collection ] ) ) {
				return $note['collections'][ $collection ]['post_type'];
			}
		}
		return null;
	}
}

/** The post on the shop that one of this site's posts is a copy of. */
final class Original {
	/** The meta keys that hold the shop's ID: of a collection's record, of a variation or of an image. */
	private const SOURCE_KEY = '/^_shopsync_(?!import_)(?:(?<source>[\w-]+)\.)?(?:(?<collection>[\w-]+)_id|variation|image)$(?<!\.former_id)/';

	/** Its ID on the shop. */
	public $id;
	/** '' for a variation or an image. */
	public $collection;
	private $source;

	/** Null for one of the site's own posts. */
	public static function of( int $post_id ): ?self {
		$meta = $post_id > 0 ? get_post_meta( $post_id ) : array();
		// A duplicate that staff made has the same meta, with the ID of the post that shopsync wrote it on.
		if ( ! $meta || ! in_array( (int) ( $meta['_shopsync_post'][0] ?? 0 ), array( 0, $post_id ), true ) ) {
			return null;
		}
		foreach ( $meta as $key => $values ) {
			if ( preg_match( self::SOURCE_KEY, $key, $match ) && (int) $values[0] ) {
				$original             = new self();
				$original->id         = (int) $values[0];
				$original->collection = $match['collection'] ?? '';
				$original->source     = $match['source'] ?? '';
				return $original;
			}
		}
		return null;
	}

	/** The original's page in the shop's wp-admin, or '' if the shop's address is unknown. */
	public function address(): string {
		$shop    = MirrorNote::of( $this->source )['shop'] ?? '';
		$address = $shop ? untrailingslashit( $shop ) . "/wp-admin/post.php?post=$this->id&action=edit" : '';
		return apply_filters( 'shopsync_original_address', $address, $this->id, $this->source );
	}

	/** The fields that the mirror's settings leave to this site's staff. */
	public function staff_fields(): array {
		return MirrorNote::of( $this->source )['collections'][ $this->collection ]['staff_fields'] ?? array();
	}
}
