<?php
/** The shop's role: memberships, and the editing of profiles. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

require __DIR__ . '/lock.php';
require __DIR__ . '/definition-post.php';
