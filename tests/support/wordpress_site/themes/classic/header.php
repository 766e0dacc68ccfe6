<?php
echo '<!doctype html><html><head><meta charset="utf-8">';
wp_head();
echo '</head><body><header>The header</header>';
